// RUN: tfg-opt %s --split-input-file -p tfg-optimize | filecheck %s --check-prefix=KEPT
// RUN: tfg-opt %s --split-input-file -p tfg-strip-debug,tfg-clear-devices,tfg-optimize | filecheck %s
!f = tensor<*xf32>

// KEPT: = Assert(
// KEPT: = CheckNumerics(
// KEPT: device("/gpu:0")

// What the Assert waited for still runs.
// CHECK: %[[X:.*]], %{{.*}} = Placeholder name("x")
// CHECK-NEXT: %{{.*}}, %[[EFFECT:.*]] = Unknown name("effect")
// CHECK-NEXT: Neg(%[[X]]) [%[[EFFECT]]] name("out")
tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {
  %x:2 = Placeholder name("x") {dtype = f32} : () -> (!f)
  %e:2 = Unknown name("effect") : () -> (tensor<*xi1>)
  %a = Assert(%e#0, %x#0) name("assert") {T = [f32]} : tensor<*xi1>, !f
  %c:2 = CheckNumerics(%x#0) [%a] name("check") {T = f32, message = ""} : (!f) -> (!f)
  %o:2 = Neg(%c#0) device("/gpu:0") name("out") {T = f32} : (!f) -> (!f)
}

// -----

// A generic function is left alone.
// CHECK-LABEL: @checked
// CHECK: = CheckNumerics(
tfg.func generic @checked(%a: !tf_type.tensor {tfg.name = "a", tfg.type_attr = "T"}) -> (!tf_type.tensor {tfg.name = "r", tfg.type_attr = "T"})
    attributes {tfg.func_attrs = {T = {function_type = "type"}}} {
  %check, %check_ctl = CheckNumerics(%a) name("check") {T = #tf_type.placeholder<"T">, message = ""} : (!tf_type.tensor) -> (!tf_type.tensor)
  %r = get_result(%check) "output" : 0
  return(%r) : !tf_type.tensor
}
