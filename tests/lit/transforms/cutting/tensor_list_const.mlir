// RUN: tfg-opt %s --feeds fed -p tfg-tensor-list-const | filecheck %s

// Only the list that starts empty, is not fed, and gets nothing but the constant is known.
// CHECK: name("backward") {{.*}}@pop_tl_rewrite_0,
// CHECK: name("from_unknown") {{.*}}@pop,
// CHECK: name("from_fed") {{.*}}@pop,
// CHECK: name("from_varying") {{.*}}@pop,
// CHECK: tfg.func @pop_tl_rewrite_0
// CHECK: %[[POP:.*]]:2, %{{.*}} = TensorListPopBack
// CHECK-NEXT: %[[C:.*]], %{{.*}} = Const {{.*}}dense<5>
// CHECK: return(%[[POP]]#0, %[[C]])
!list = tensor<*x!tf_type.variant>
!int = tensor<*xi32>
#types = [!tf_type.variant, i32]
#push = #tf_type.func<@push, {}>
#pop = #tf_type.func<@pop, {}>
#more = #tf_type.func<@more, {}>
tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {
  %n, %c0 = Placeholder name("n") {dtype = i32} : () -> (!int)
  %e, %c1 = EmptyTensorList(%n, %n) name("empty") {element_dtype = i32, shape_type = i32} : (!int, !int) -> (!list)
  %0:3 = While(%e, %n) name("forward") {T = #types, cond = #more, body = #push} : (!list, !int) -> (!list, !int)
  %1:3 = While(%0#0, %n) name("backward") {T = #types, cond = #more, body = #pop} : (!list, !int) -> (!list, !int)

  %u, %c2 = Placeholder name("unknown") {dtype = !tf_type.variant} : () -> (!list)
  %2:3 = While(%u, %n) {T = #types, cond = #more, body = #push} : (!list, !int) -> (!list, !int)
  %3:3 = While(%2#0, %n) name("from_unknown") {T = #types, cond = #more, body = #pop} : (!list, !int) -> (!list, !int)

  %f, %c3 = Identity(%0#0) name("fed") {T = !tf_type.variant} : (!list) -> (!list)
  %4:3 = While(%f, %n) name("from_fed") {T = #types, cond = #more, body = #pop} : (!list, !int) -> (!list, !int)

  %5:3 = While(%e, %n) {T = #types, cond = #more, body = #tf_type.func<@push_twice, {}>} : (!list, !int) -> (!list, !int)
  %6:3 = While(%5#0, %n) name("from_varying") {T = #types, cond = #more, body = #pop} : (!list, !int) -> (!list, !int)
}
tfg.func @push(%l: !list {tfg.name = "l"}, %n: !int {tfg.name = "n"}) -> (!list {tfg.name = "a"}, !int {tfg.name = "b"}) {
  %k, %c0 = Const name("k") {dtype = i32, value = dense<5> : tensor<i32>} : () -> (!int)
  %p, %c1 = TensorListPushBack(%l, %k) name("push") {element_dtype = i32} : (!list, !int) -> (!list)
  return(%p, %n) : !list, !int
}
tfg.func @push_twice(%l: !list {tfg.name = "l"}, %n: !int {tfg.name = "n"}) -> (!list {tfg.name = "a"}, !int {tfg.name = "b"}) {
  %k, %c0 = Const name("k") {dtype = i32, value = dense<5> : tensor<i32>} : () -> (!int)
  %p, %c1 = TensorListPushBack(%l, %k) name("push") {element_dtype = i32} : (!list, !int) -> (!list)
  %q, %c2 = TensorListPushBack(%p, %n) name("again") {element_dtype = i32} : (!list, !int) -> (!list)
  return(%q, %n) : !list, !int
}
tfg.func @pop(%l: !list {tfg.name = "l"}, %n: !int {tfg.name = "n"}) -> (!list {tfg.name = "a"}, !int {tfg.name = "b"}) {
  %p:2, %c = TensorListPopBack(%l, %n) name("pop") {element_dtype = i32} : (!list, !int) -> (!list, !int)
  return(%p#0, %p#1) : !list, !int
}
