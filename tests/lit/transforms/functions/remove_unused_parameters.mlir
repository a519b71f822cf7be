// RUN: tfg-opt %s --fetches out,fetched -p tfg-remove-unused-parameters | filecheck %s
!i = tensor<*xi32>
#second = #tf_type.func<@second, {}>

// The call loses an argument and a result; the effect behind its input still comes first. A fetched
// call keeps its results. Of the loop's variables, one steers it and another feeds that one.
// CHECK: %{{.*}}, %[[EFFECT:.*]] = Unknown
// CHECK: PartitionedCall(%Placeholder) [%[[EFFECT]]] name("call") {Tin = [i32], Tout = [i32], f = #tf_type.func<@second_trimmed_0
// CHECK: name("fetched") {Tin = [i32, i32], Tout = [i32, i32], f = #tf_type.func<@second,
// CHECK: name("loop") {T = [i32, i32],
// CHECK: @step_trimmed_0(%i: {{.*}}
// CHECK-NEXT: %by:
// CHECK-NOT: Neg
tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {
  %x:2 = Placeholder name("x") {dtype = i32} : () -> (!i)
  %e:2 = Unknown name("effect") : () -> (!i)
  %c:3 = PartitionedCall(%e#0, %x#0) name("call") {Tin = [i32, i32], Tout = [i32, i32], f = #second} : (!i, !i) -> (!i, !i)
  %d:3 = PartitionedCall(%x#0, %x#0) name("fetched") {Tin = [i32, i32], Tout = [i32, i32], f = #second} : (!i, !i) -> (!i, !i)
  %w:4 = While(%c#1, %x#0, %x#0) name("loop") {T = [i32, i32, i32], cond = #tf_type.func<@more, {}>, body = #tf_type.func<@step, {}>} : (!i, !i, !i) -> (!i, !i, !i)
  %o:2 = Identity(%w#0) name("out") {T = i32} : (!i) -> (!i)
}
tfg.func @second(%a: !i {tfg.name = "a"}, %b: !i {tfg.name = "b"}) -> (!i {tfg.name = "x"}, !i {tfg.name = "y"}) {
  return(%a, %b) : !i, !i
}
tfg.func @more(%i: !i {tfg.name = "i"}, %idle: !i {tfg.name = "idle"}, %by: !i {tfg.name = "by"}) -> (!i {tfg.name = "go"}) {
  return(%i) : !i
}
tfg.func @step(%i: !i {tfg.name = "i"}, %idle: !i {tfg.name = "idle"}, %by: !i {tfg.name = "by"})
    -> (!i {tfg.name = "a"}, !i {tfg.name = "b"}, !i {tfg.name = "c"}) {
  %s:2 = Sub(%i, %by) name("sub") {T = i32} : (!i, !i) -> (!i)
  %n:2 = Neg(%idle) name("neg") {T = i32} : (!i) -> (!i)
  return(%s#0, %n#0, %by) : !i, !i, !i
}
