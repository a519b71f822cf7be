// RUN: tfg-opt %s --split-input-file -p tfg-clear-devices | filecheck %s

// Devices go in the graph and in functions.
// CHECK-LABEL: producer = 101,
// CHECK: Abs(%Placeholder) name("placed")
// CHECK: Neg(%a) name("negated")
tfg.graph #tf_type.version<producer = 101, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %placed, %placed_ctl = Abs(%x) device("/gpu:0") name("placed") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
}
tfg.func @f(%a: tensor<*xf32> {tfg.name = "a"}) -> (tensor<*xf32> {tfg.name = "r"}) {
  %negated, %negated_ctl = Neg(%a) device("/cpu:1") name("negated") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  return(%negated) : tensor<*xf32>
}

// -----

// Colocation stays.
// CHECK-LABEL: producer = 102,
// CHECK: name("follower") {T = f32, _class = ["loc:@x"]}
tfg.graph #tf_type.version<producer = 102, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %follower, %follower_ctl = Abs(%x) name("follower") {T = f32, _class = ["loc:@x"]} : (tensor<*xf32>) -> (tensor<*xf32>)
}
