// RUN: tfg-opt %s --split-input-file -p tfg-inline,tfg-shape-inference,tfg-prune | filecheck %s

// A node that only a foreign op uses stays. The op gets a cast, because that node's type changes.
// CHECK-LABEL: name("cast")
// CHECK-SAME: -> (tensor<2xf32>)
// CHECK-NEXT: %[[OLD:.*]] = builtin.unrealized_conversion_cast %Placeholder : tensor<2xf32> to tensor<*xf32>
// CHECK-NEXT: "test.op"(%[[OLD]])
tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
  %x:2 = Placeholder name("cast") {dtype = f32, shape = #tf_type.shape<2>} : () -> (tensor<*xf32>)
  "test.op"(%x#0) : (tensor<*xf32>) -> ()
}

// -----

// Each call gets a clone, and a control edge goes through an Identity.
// CHECK-LABEL: name("calls")
// CHECK: arith.negf
// CHECK: Identity({{.*}}) [
// CHECK: arith.negf
tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
  %x, %x_done = Placeholder name("calls") {dtype = f32} : () -> (tensor<2xf32>)
  %y, %y_done = f(%x) name("y") : (tensor<2xf32>) -> (tensor<2xf32>)
  %z, %z_done = f(%x) [%y_done] name("z") : (tensor<2xf32>) -> (tensor<2xf32>)
}
tfg.func @f(%a: tensor<2xf32> {tfg.name = "a"}) -> (tensor<2xf32> {tfg.name = "r"}) {
  %r = arith.negf %a : tensor<2xf32>
  return(%r) : tensor<2xf32>
}
