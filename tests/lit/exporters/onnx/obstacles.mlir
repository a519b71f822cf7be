// RUN: tfg-opt %s --split-input-file --verify-diagnostics -t onnx-text | filecheck %s

!f = tensor<*xf32>
!d = tensor<*xf64>
!i = tensor<*xi32>

// Each obstacle is listed, whether it lacks a rule, a kernel or a constant, and so is the way around them.
// CHECK-LABEL: the graph has no ONNX form:
// CHECK-NEXT: AvgPool (1 node, 'pool'): ONNX Runtime has no AveragePool for float64
// CHECK-NEXT: Qr (1 node, 'qr'): it has no ONNX form
// CHECK-NEXT: Transpose (1 node, 't'): its input 'perm' must be a constant
// CHECK-NEXT: to cut these off, add --feeds
tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
  %x, %c0 = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (!f)
  %p, %c1 = Placeholder name("p") {dtype = i32, shape = #tf_type.shape<2>} : () -> (!i)
  %image, %c2 = Placeholder name("image") {dtype = f64, shape = #tf_type.shape<1x2x2x2>} : () -> (!d)
  %qr:2, %c3 = Qr(%x) name("qr") {T = f32} : (!f) -> (!f, !f)
  %t, %c4 = Transpose(%qr#0, %p) name("t") {T = f32} : (!f, !i) -> (!f)
  %pool, %c5 = AvgPool(%image) name("pool") {T = f64, ksize = [1, 2, 2, 1], padding = "SAME", strides = [1, 1, 1, 1]} : (!d) -> (!d)
  %n, %c6 = Neg(%t) name("n") {T = f32} : (!f) -> (!f)
  %m, %c7 = Neg(%pool) name("m") {T = f64} : (!d) -> (!d)
}

// -----

// CHECK-LABEL: the graph has no ONNX form:
// CHECK-NEXT: input 'x' has an unknown rank
tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
  %x, %c0 = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %y, %c1 = Neg(%x) name("y") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// CHECK-LABEL: the graph has no ONNX form:
// CHECK-NEXT: output 'z' is of type complex64, which ONNX Runtime does not support as an output
tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
  %x, %c0 = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2>} : () -> (tensor<*xf32>)
  %z, %c1 = Complex(%x, %x) name("z") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xcomplex<f32>>)
}

// -----

// CHECK: an ONNX model needs an output; name one with --fetches
tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
  %done = NoOp name("nothing")
}
