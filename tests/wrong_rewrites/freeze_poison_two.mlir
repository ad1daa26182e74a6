// y - y is 0 before, and 1 - 5 after.
func.func @before() -> (vector<4xi32>) {
  %p = ub.poison : vector<4xi32>
  %y = llvm.freeze %p : vector<4xi32>
  %r = arith.subi %y, %y : vector<4xi32>
  return %r : vector<4xi32>
}
func.func @after() -> (vector<4xi32>) {
  %p = arith.constant dense<1> : vector<4xi32>
  %q = arith.constant dense<5> : vector<4xi32>
  %y = llvm.freeze %p : vector<4xi32>
  %w = llvm.freeze %q : vector<4xi32>
  %r = arith.subi %y, %w : vector<4xi32>
  return %r : vector<4xi32>
}
