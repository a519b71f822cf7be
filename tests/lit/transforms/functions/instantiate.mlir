// RUN: tfg-opt %s -p tfg-instantiate 2>%t | filecheck %s
// RUN: filecheck %s --check-prefix=REMARK < %t

// Equal calls share an instance, also through attributes. The gradient follows. An unbound call stays.
// CHECK: = negate_float32(%{{.*}}) name("a") :
// CHECK-NEXT: = negate_float32(%{{.*}}) name("b") {_note = 1
// CHECK-NEXT: = negate_int32(%{{.*}}) name("c") :
// CHECK-NEXT: branches = [#tf_type.func<@negate_float32, {}>]
// CHECK-NEXT: f = #tf_type.func<@negate, {}>
// CHECK: tfg.func @slope_float32
// CHECK: tfg.func @negate_float32
// CHECK: gradient = @slope_float32
// CHECK: Neg(%a) name("n") {T = f32}
// REMARK: node 'unbound' (PartitionedCall): the call gives no value to attribute 'T'
tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {
  %x, %c0 = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %i, %c1 = Placeholder name("i") {dtype = i32} : () -> (tensor<*xi32>)
  %a, %c2 = negate(%x) name("a") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %b, %c3 = negate(%a) name("b") {T = f32, _note = 1} : (tensor<*xf32>) -> (tensor<*xf32>)
  %c, %c4 = negate(%i) name("c") {T = i32} : (tensor<*xi32>) -> (tensor<*xi32>)
  %d, %c5 = Case(%i, %x) name("d") {Tin = [f32], Tout = [f32], branches = [#tf_type.func<@negate, {T = f32}>]} : (tensor<*xi32>, tensor<*xf32>) -> (tensor<*xf32>)
  %e, %c6 = PartitionedCall(%x) name("unbound") {Tin = [f32], Tout = [f32], f = #tf_type.func<@negate, {}>} : (tensor<*xf32>) -> (tensor<*xf32>)
}
tfg.func generic @negate(%a: !tf_type.tensor {tfg.name = "a", tfg.type_attr = "T"})
    -> (!tf_type.tensor {tfg.name = "r", tfg.type_attr = "T"})
    attributes {tfg.func_attrs = {T = {function_type = "type"}}, gradient = @slope} {
  %n, %c = Neg(%a) name("n") {T = #tf_type.placeholder<"T">} : (!tf_type.tensor) -> (!tf_type.tensor)
  %0 = get_result(%n) "y" : 0
  return(%0) : !tf_type.tensor
}
tfg.func generic @slope(%a: !tf_type.tensor {tfg.name = "a", tfg.type_attr = "T"})
    -> (!tf_type.tensor {tfg.name = "r", tfg.type_attr = "T"})
    attributes {tfg.func_attrs = {T = {function_type = "type"}}} {
  %n, %c = Neg(%a) name("n") {T = #tf_type.placeholder<"T">} : (!tf_type.tensor) -> (!tf_type.tensor)
  %0 = get_result(%n) "y" : 0
  return(%0) : !tf_type.tensor
}
