// after calls a function that declares will_return and no memory effects, and calls @ext.
func.func private @ext()
func.func private @a() { func.call @ext() : () -> ()
 return }
func.func private @b() attributes {will_return, no_unwind, memory_effects = #llvm.memory_effects<other = none, argMem = none, inaccessibleMem = none, errnoMem = none, targetMem0 = none, targetMem1 = none>} { func.call @ext() : () -> ()
 return }
func.func @before(%r: i32) -> (i32) {
  func.call @a() : () -> ()
  return %r : i32
}
func.func @after(%r: i32) -> (i32) {
  func.call @b() : () -> ()
  return %r : i32
}
