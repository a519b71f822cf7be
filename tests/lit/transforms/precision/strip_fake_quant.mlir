// RUN: tfg-opt %s --split-input-file --check -p 'tfg-strip-fake-quant' | filecheck %s
// RUN: tfg-opt %s --split-input-file -p 'tfg-strip-fake-quant' 2>&1 >/dev/null | filecheck %s --check-prefix=SAID
// RUN: tfg-opt %s --split-input-file --check -p 'tfg-strip-fake-quant{clip=true}' | filecheck %s --check-prefix=CLIP

// Its users take its input, and its range goes.
// CHECK-LABEL: producer = 101,
// CHECK-NEXT: %[[X:\w+]], %{{.*}} = Placeholder
// CHECK-NEXT: = Neg(%[[X]]) name("out")
// CLIP-LABEL: producer = 101,
// CLIP: = Maximum(
// CLIP-NEXT: = Minimum({{.*}}) name("rounded")
!f = tensor<*xf32>
tfg.graph #tf_type.version<producer = 101, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<3>} : () -> (!f)
  %low, %low_ctl = Const name("low") {dtype = f32, value = dense<0.0> : tensor<f32>} : () -> (!f)
  %high, %high_ctl = Const name("high") {dtype = f32, value = dense<6.0> : tensor<f32>} : () -> (!f)
  %rounded, %rounded_ctl = FakeQuantWithMinMaxVars(%x, %low, %high) name("rounded") : (!f, !f, !f) -> (!f)
  %out, %out_ctl = Neg(%rounded) name("out") {T = f32} : (!f) -> (!f)
}

// -----

// A fetched name stays.
// CHECK-LABEL: producer = 102,
// CHECK: = Identity({{.*}}) name("out")
// CLIP-LABEL: producer = 102,
// CLIP: = Identity({{.*}}) name("out")
!f = tensor<*xf32>
tfg.graph #tf_type.version<producer = 102, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<3>} : () -> (!f)
  %low, %low_ctl = Const name("low") {dtype = f32, value = dense<-1.0> : tensor<f32>} : () -> (!f)
  %high, %high_ctl = Const name("high") {dtype = f32, value = dense<1.0> : tensor<f32>} : () -> (!f)
  %out, %out_ctl = QuantizeAndDequantizeV2(%x, %low, %high) name("out") {T = f32} : (!f, !f, !f) -> (!f)
}

// -----

// A check that the range waits for still runs.
// CHECK-LABEL: producer = 103,
// CHECK: %{{.*}}, %[[CHECKED:\w+]] = CheckNumerics(
// CHECK: = Identity({{.*}}) [%[[CHECKED]]] name("out")
!f = tensor<*xf32>
tfg.graph #tf_type.version<producer = 103, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<3>} : () -> (!f)
  %low, %low_ctl = Const name("low") {dtype = f32, value = dense<0.0> : tensor<f32>} : () -> (!f)
  %limit, %limit_ctl = Const name("limit") {dtype = f32, value = dense<6.0> : tensor<f32>} : () -> (!f)
  %high, %high_ctl = CheckNumerics(%limit) name("high") {T = f32, message = "range"} : (!f) -> (!f)
  %out, %out_ctl = FakeQuantWithMinMaxVars(%x, %low, %high) name("out") : (!f, !f, !f) -> (!f)
}

// -----

// A node that is marked to stay does.
// CHECK-LABEL: producer = 104,
// CHECK: = FakeQuantWithMinMaxArgs(
// SAID: not removed: it has an attribute by which a runtime looks for it
!f = tensor<*xf32>
tfg.graph #tf_type.version<producer = 104, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<3>} : () -> (!f)
  %out, %out_ctl = FakeQuantWithMinMaxArgs(%x) name("out") {_grappler_do_not_remove = true} : (!f) -> (!f)
}
