// RUN: tfg-opt %s --split-input-file --verify-diagnostics --parsing-diagnostics | filecheck %s

// CHECK: function 'f': node 'n' (AddV2): it has 1 data inputs, but AddV2 takes 2 (x, y)
tfg.func @f(%x: tensor<*xf32> {tfg.name = "x"}) {
  %n, %c = AddV2(%x) name("n") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  return
}
// -----
// CHECK: node 'n' (AddN): it has 1 data inputs, but AddN takes 3 (inputs)
tfg.func @f(%x: tensor<*xf32> {tfg.name = "x"}) {
  %n, %c = AddN(%x) name("n") {N = 3, T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  return
}
// -----
// CHECK: attribute 'alpha' is of kind string, but LeakyRelu declares it as float
tfg.func @f(%x: tensor<*xf32> {tfg.name = "x"}) {
  %n, %c = LeakyRelu(%x) name("n") {alpha = "big"} : (tensor<*xf32>) -> (tensor<*xf32>)
  return
}
// -----
// CHECK: result 'y' is int32, but the attributes make it float32
tfg.func @f(%x: tensor<*xf32> {tfg.name = "x"}) {
  %n, %c = Neg(%x) name("n") {T = f32} : (tensor<*xf32>) -> (tensor<*xi32>)
  return
}
// -----
// CHECK: 2 nodes are named 'n'
tfg.func @f() {
  %a = NoOp name("n")
  %b = NoOp name("n")
  return
}
// -----
// CHECK: function 'f': the body must end with tfg.return
tfg.func @f() {
  %a = NoOp name("n")
}
// -----
// CHECK: result 'y' is declared int32, but a float32 is returned
tfg.func @f(%x: tensor<*xf32> {tfg.name = "x"}) -> (tensor<*xi32> {tfg.name = "y"}) {
  return(%x) : tensor<*xf32>
}
// -----
// CHECK: node 'n' (Unique) has no output 'index'; did you mean 'idx'?
tfg.func generic @f(%x: !tf_type.tensor {tfg.name = "x"}) {
  %n, %c = Unique(%x) name("n") : (!tf_type.tensor) -> (!tf_type.tensor)
  %0 = get_result(%n) "index" : 0
  return
}
// -----
// CHECK: data operand 1 comes after a control operand
tfg.func @f(%x: tensor<*xf32> {tfg.name = "x"}) {
  %c = "tfg.Custom"(%x.ctl, %x) : (!tf_type.control, tensor<*xf32>) -> !tf_type.control
  return
}
// -----
// CHECK: fetch 'outt': there is no node 'outt'; did you mean 'out'?
module attributes {tfg.interface = [{fetches = ["outt"]}]} {
  tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {
    %x, %c = Placeholder name("out") {dtype = f32} : () -> (tensor<*xf32>)
  }
}
// -----
// CHECK: invalid.mlir:67:14: %frist is not defined; did you mean '%first'?
tfg.func @f() {
  %first = NoOp
  %b = NoOp [%frist]
  return
}
// -----
// CHECK: expected one int32 value, or 3 of them nested to the shape [3]
tfg.func @f() attributes {tf.a = dense<[1, 2]> : tensor<3xi32>} {
  return
}
// -----
// CHECK: 300 is out of range for int8
tfg.func @f() attributes {tf.a = dense<300> : tensor<i8>} {
  return
}
// -----
// CHECK: this string is not closed
tfg.func @f() attributes {tf.a = "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa} {
  return
}
// -----
// CHECK: attributes are nested more than 30 deep
tfg.func @f() attributes {tf.a = [[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]} {
  return
}

// -----
// CHECK: invalid.mlir:94:8: Operation other.op is not registered
tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {
  %a = other.op

}
