// RUN: tfg-opt %s | filecheck %s
// RUN: tfg-opt %s --print-op-generic | tfg-opt | filecheck %s
// RUN: tfg-opt %s -t pb | tfg-opt -f pb | filecheck %s
// RUN: xdsl-opt %s --print-debuginfo -p tfg-toposort | tfg-opt | filecheck %s
// RUN: tfg-opt %s --print-op-generic | xdsl-opt -f tfg --print-debuginfo | tfg-opt | filecheck %s

// CHECK: #tf_type.version<producer = 30, min_consumer = 12, bad_consumers = [13, 14]>
tfg.graph #tf_type.version<producer = 30, min_consumer = 12, bad_consumers = [13, 14]> {
  // CHECK: NoOp device("/cpu:0") assigned_device("/cpu:1") name("caf\C3\A9 \22q\22") loc(fused["a@f", "b"])
  %c0 = NoOp device("/cpu:0") assigned_device("/cpu:1") name("café \"q\"") loc(fused["a@f", "b"])

  // CHECK: {b = true, bytes = "\FF\00", empty, f = 0x7fc00000 : f32, i = -3 : i64, ints = [1, 2], "odd key" = []}
  %c1 = NoOp name("scalars") {b = true, bytes = "\FF\00", empty, f = 0x7FC00000 : f32, i = -3,  // A comment, with a }.
                              ints = [1, 2], "odd key" = []}

  // CHECK: shapes = [#tf_type.shape<*>, #tf_type.shape<>, #tf_type.shape<0x-1x4>]
  // CHECK-SAME: types = [!tf_type.f32ref, !tf_type.qint8, !tf_type.resource, f8E4M3FN, si4, complex<f64>]
  %c2 = NoOp name("lists") {
    shapes = [#tf_type.shape<*>, #tf_type.shape<>, #tf_type.shape<0x?x4>],
    types = [!tf_type.f32ref, !tf_type.qint8, !tf_type.resource, f8E4M3FN, si4, complex<f64>]}

  // CHECK: _mlir_fulltype = #tf_type.full_type<product<tensor<var "T">, literal 3 : i64>>
  // CHECK-SAME: f = #tf_type.func<@"a b", {g = #tf_type.func<@g, {}>}>
  %c3 = NoOp name("nested") {_mlir_fulltype = #tf_type.full_type<product<tensor<var "T">, literal 3 : i64>>,
                             f = #tf_type.func<@"a b", {g = #tf_type.func<@g, {}>}>}

  // CHECK: huge = dense<1.000000e+00> : tensor<200000x200000xf32>
  // CHECK-SAME: nan = dense<0x7FC00001> : tensor<2xf32>
  // CHECK-SAME: none = dense<> : tensor<0x3xi8>
  // CHECK-SAME: text = dense<["a>", "\FF"]> : tensor<2x!tf_type.string>
  %c4 = NoOp name("tensors") {huge = dense<1.0> : tensor<200000x200000xf32>, nan = dense<0x7FC00001> : tensor<2xf32>,
                              none = dense<> : tensor<0x3xi8>, text = dense<["a>", "\FF"]> : tensor<2x!tf_type.string>}

  // CHECK: node.func name("call")
  %c5 = tfg.node.func name("call")
  // CHECK: "tfg.Addons>Custom"(%{{.*}}) {_mlir_name = "custom"}
  %c6 = "tfg.Addons>Custom"(%c5) {_mlir_name = "custom"} : (!tf_type.control) -> !tf_type.control
}

// CHECK: tfg.func @func()
tfg.func @func() {
  return
}

// CHECK: tfg.func generic @first(%xs: !tf_type.tensor {tfg.name = "xs", tfg.number_attr = "N", tfg.type = f32})
// CHECK: attributes {gradient = @func, is_stateful, tf._noinline = true, tfg.func_attrs = {N = {function_type = "int", minimum = 1 : i64}}}
// CHECK: %[[X:.*]] = get_result(%xs) "" : 0
// CHECK: NoOp [%xs.ctl]
// CHECK: return(%[[X]]) [%{{.*}} {tfg.name = "done"}]
tfg.func generic @first(%xs: !tf_type.tensor {tfg.name = "xs", tfg.number_attr = "N", tfg.type = f32})
    -> (!tf_type.tensor {tfg.name = "y", tfg.type = f32})
    attributes {gradient = @func, is_stateful, tf._noinline = true, tfg.func_attrs = {N = {function_type = "int", minimum = 1}}} {
  %x = get_result(%xs) "" : 0
  %c = NoOp [%xs.ctl] name("wait")
  return(%x) [%c {tfg.name = "done"}] : !tf_type.tensor
}
