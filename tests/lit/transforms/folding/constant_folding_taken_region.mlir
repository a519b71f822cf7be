// RUN: tfg-opt %s --check -p tfg-functional-to-region,tfg-constant-folding | filecheck %s

// The taken branch gets a function of its own, since what is known in @size holds only for its other caller.
// CHECK: name("y") {{.*}}f = #tf_type.func<@size_1,
// CHECK: tfg.func @size_1
// CHECK: Size(
tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
  %a, %c0 = Placeholder name("a") {dtype = f32, shape = #tf_type.shape<2>} : () -> (tensor<*xf32>)
  %b, %c1 = Placeholder name("b") {dtype = f32, shape = #tf_type.shape<?>} : () -> (tensor<*xf32>)
  %t, %c2 = Const name("t") {dtype = i1, value = dense<true> : tensor<i1>} : () -> (tensor<*xi1>)
  %u, %c3 = PartitionedCall(%a) name("u") {Tin = [f32], Tout = [i32], f = #tf_type.func<@size, {}>} : (tensor<*xf32>) -> (tensor<*xi32>)
  %y, %c4 = StatelessIf(%t, %b) name("y") {Tcond = i1, Tin = [f32], Tout = [i32], then_branch = #tf_type.func<@size, {}>, else_branch = #tf_type.func<@size, {}>} : (tensor<*xi1>, tensor<*xf32>) -> (tensor<*xi32>)
}
tfg.func @size(%x: tensor<*xf32> {tfg.name = "x"}) -> (tensor<*xi32> {tfg.name = "r"}) {
  %s, %c = Size(%x) name("s") {T = f32, out_type = i32} : (tensor<*xf32>) -> (tensor<*xi32>)
  return(%s) : tensor<*xi32>
}
