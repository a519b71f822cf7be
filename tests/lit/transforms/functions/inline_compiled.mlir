// RUN: tfg-opt %s --split-input-file --check -p 'tfg-inline{compiled=true}' | filecheck %s
// RUN: tfg-opt %s --split-input-file -p 'tfg-inline{compiled=true}' 2>&1 >/dev/null | filecheck %s --check-prefix=SAID

// A call is inlined although tf.function has marked it for XLA and as _noinline.
// CHECK-LABEL: producer = 101,
// CHECK: = Neg({{.*}}) name("out/n") {T = f32}
// CHECK: = Identity({{.*}}) name("out") {T = f32}
!f = tensor<*xf32>
tfg.graph #tf_type.version<producer = 101, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2>} : () -> (!f)
  %out, %out_ctl = PartitionedCall(%x) name("out") {Tin = [f32], Tout = [f32], f = #tf_type.func<@negate, {}>, _XlaMustCompile = true} : (!f) -> (!f)
}
tfg.func @negate(%a: !f {tfg.name = "a"}) -> (!f {tfg.name = "result0"}) attributes {tf._XlaMustCompile = true, tf._noinline = true} {
  %n, %n_ctl = Neg(%a) name("n") {T = f32} : (!f) -> (!f)
  return(%n) : !f
}

// -----

// So is one that an earlier pass has specialized.
// CHECK-LABEL: producer = 102,
// CHECK-NOT: PartitionedCall
!f = tensor<*xf32>
tfg.graph #tf_type.version<producer = 102, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2>} : () -> (!f)
  %out, %out_ctl = PartitionedCall(%x) name("out") {Tin = [f32], Tout = [f32], f = #tf_type.func<@negate, {}>, _XlaMustCompile = true} : (!f) -> (!f)
}
tfg.func @negate(%a: !f {tfg.name = "a"}) -> (!f {tfg.name = "result0"}) attributes {tf._GrapplerSpecializedFunc = true} {
  %n, %n_ctl = Neg(%a) name("n") {T = f32} : (!f) -> (!f)
  return(%n) : !f
}

// -----

// It stays if only XLA can run one of its nodes on a CPU.
// CHECK-LABEL: producer = 103,
// CHECK: = PartitionedCall(
// SAID: without which TensorFlow cannot run node 'n' (Conv2D) on a CPU
!f = tensor<*xf32>
tfg.graph #tf_type.version<producer = 103, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<1x1x1x1>} : () -> (!f)
  %out, %out_ctl = PartitionedCall(%x) name("out") {Tin = [f32], Tout = [f32], f = #tf_type.func<@convolve, {}>, _XlaMustCompile = true} : (!f) -> (!f)
}
tfg.func @convolve(%a: !f {tfg.name = "a"}) -> (!f {tfg.name = "result0"}) {
  %n, %n_ctl = Conv2D(%a, %a) name("n") {T = f32, data_format = "NCHW", padding = "VALID", strides = [1, 1, 1, 1]} : (!f, !f) -> (!f)
  return(%n) : !f
}

// -----

// It stays if it is in a TPU cluster.
// CHECK-LABEL: producer = 104,
// CHECK: = PartitionedCall(
// SAID: function 'negate' is compiled by XLA
!f = tensor<*xf32>
tfg.graph #tf_type.version<producer = 104, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2>} : () -> (!f)
  %out, %out_ctl = PartitionedCall(%x) name("out") {Tin = [f32], Tout = [f32], f = #tf_type.func<@negate, {}>, _XlaMustCompile = true, _tpu_replicate = "cluster"} : (!f) -> (!f)
}
tfg.func @negate(%a: !f {tfg.name = "a"}) -> (!f {tfg.name = "result0"}) {
  %n, %n_ctl = Neg(%a) name("n") {T = f32} : (!f) -> (!f)
  return(%n) : !f
}
