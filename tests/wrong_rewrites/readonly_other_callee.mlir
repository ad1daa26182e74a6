// after calls a function that stores through a readonly pointer.
func.func private @rd(%p: !llvm.ptr {llvm.readonly}) { %v = "llvm.load"(%p) : (!llvm.ptr) -> i32
 return }
func.func private @wr(%p: !llvm.ptr, %x: i32) { "llvm.store"(%x, %p) : (i32, !llvm.ptr) -> ()
 return }
func.func private @wr_ro(%p: !llvm.ptr {llvm.readonly}, %x: i32) { "llvm.store"(%x, %p) : (i32, !llvm.ptr) -> ()
 return }
func.func @before(%p: !llvm.ptr, %r: i32) -> (i32) {
  func.call @rd(%p) : (!llvm.ptr) -> ()
  func.call @wr(%p, %r) : (!llvm.ptr, i32) -> ()
  return %r : i32
}
func.func @after(%p: !llvm.ptr, %r: i32) -> (i32) {
  func.call @rd(%p) : (!llvm.ptr) -> ()
  func.call @wr_ro(%p, %r) : (!llvm.ptr, i32) -> ()
  return %r : i32
}
