// RUN: tfg-opt %s --checkpoint %examples/model/variables/variables --fetches out -p tfg-freeze | filecheck %s
// RUN: not tfg-opt %s --checkpoint %examples/model/variables/variables --fetches out --targets update -p tfg-freeze 2>&1 \
// RUN:   | filecheck %s --check-prefix=WRITTEN
// RUN: not tfg-opt %s --checkpoint %examples/model/variables/variables --fetches either -p tfg-freeze 2>&1 \
// RUN:   | filecheck %s --check-prefix=CHOSEN
// RUN: not tfg-opt %s --fetches out -p tfg-freeze 2>&1 | filecheck %s --check-prefix=UNSAVED
// RUN: tfg-opt %examples/model -p 'tfg-freeze{max-variable-bytes=4}' | filecheck %s --check-prefix=LARGE
!f = tensor<*xf32>
!r = tensor<*x!tf_type.resource>

// The value goes where the handle went. The writer is not fetched, so it does not matter.
// CHECK: %[[W:.*]], %{{.*}} = Const name("w") {dtype = f32, value = dense<{{\[\[}}5.000000e-01], [-2.000000e+00]]>
// CHECK: %[[COPY:.*]], %{{.*}} = Identity(%[[W]]) name("copy") {T = f32}
// CHECK: StatefulPartitionedCall(%[[COPY]]) name("out") {Tin = [f32], Tout = [f32], f = #tf_type.func<@read_frozen_0
// CHECK-NOT: tfg.func @read(
// CHECK: @read_frozen_0(%v: tensor<*xf32>
// CHECK: Identity(%v) name("read")
// LARGE-DAG: = VarHandleOp name("w")
// LARGE-DAG: = Identity(%Const) name("mul/ReadVariableOp")
// WRITTEN: variable 'w' is written by node 'assign' (AssignVariableOp) in function 'write'
// CHOSEN: variable 'w' is chosen at run time by node 'merge' (Merge)
// UNSAVED: give one with --checkpoint PREFIX
tfg.graph #tf_type.version<producer = 30, min_consumer = 0> {
  %w:2 = VarHandleOp name("w") {dtype = f32, shape = #tf_type.shape<2x1>, shared_name = "w"} : () -> (!r)
  %c:2 = Identity(%w#0) name("copy") {T = !tf_type.resource} : (!r) -> (!r)
  %o:2 = StatefulPartitionedCall(%c#0) name("out") {Tin = [!tf_type.resource], Tout = [f32], f = #tf_type.func<@read, {}>} : (!r) -> (!f)
  %alias:2 = VarHandleOp name("alias") {dtype = f32, shape = #tf_type.shape<2x1>, shared_name = "w"} : () -> (!r)
  %u = write(%alias#0, %o#0) name("update") : !r, !f
  %h:2 = Placeholder name("other") {dtype = !tf_type.resource} : () -> (!r)
  %m:3 = Merge(%w#0, %h#0) name("merge") {N = 2, T = !tf_type.resource} : (!r, !r) -> (!r, tensor<*xi32>)
  %e:2 = ReadVariableOp(%m#0) name("either") {dtype = f32} : (!r) -> (!f)
}
tfg.func @read(%v: !r {tfg.name = "v"}) -> (!f {tfg.name = "y"}) {
  %r:2 = ReadVariableOp(%v) name("read") {dtype = f32} : (!r) -> (!f)
  return(%r#0) : !f
}
tfg.func @write(%v: !r {tfg.name = "v"}, %x: !f {tfg.name = "x"}) {
  %a = AssignVariableOp(%v, %x) name("assign") {dtype = f32} : !r, !f
  return [%a {tfg.name = "done"}]
}
