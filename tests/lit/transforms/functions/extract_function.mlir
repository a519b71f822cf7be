// RUN: tfg-opt %s -p 'tfg-extract-function{name=f}' | filecheck %s
// RUN: not tfg-opt %s -p 'tfg-extract-function{name=inne}' 2>&1 | filecheck %s --check-prefix=MISSING

// The function becomes the graph. What it calls stays a function.
// CHECK: targets = ["must_run"]
// CHECK-NEXT: producer = 7,
// CHECK-NEXT: Placeholder name("a") {dtype = f32, shape = #tf_type.shape<*>}
// CHECK-NEXT: = inner(%Placeholder) name("r_output_node_0")
// CHECK-NEXT: NoOp name("must_run")
// CHECK-NEXT: Identity(%inner) name("r_output_node_0_1")
// CHECK: tfg.func @inner
// CHECK-NOT: tfg.func
// MISSING: there is no function 'inne'; did you mean 'inner'?
tfg.graph #tf_type.version<producer = 7, min_consumer = 0> {
  %x, %c0 = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
}
tfg.func @inner(%a: tensor<*xf32> {tfg.name = "a"}) -> (tensor<*xf32> {tfg.name = "r"}) {
  return(%a) : tensor<*xf32>
}
tfg.func @f(%a: tensor<*xf32> {tfg.name = "a"}) -> (tensor<*xf32> {tfg.name = "r"}) {
  %r, %c0 = inner(%a) name("r_output_node_0") : (tensor<*xf32>) -> (tensor<*xf32>)
  %c1 = NoOp name("must_run")
  return(%r) [%c1 {tfg.name = "done"}] : tensor<*xf32>
}
