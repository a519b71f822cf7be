// RUN: tfg-opt %s --split-input-file --check -p 'tfg-unroll-loops{max-iterations=5}' | filecheck %s
// RUN: tfg-opt %s --split-input-file -p 'tfg-unroll-loops{max-iterations=5}' 2>&1 >/dev/null | filecheck %s --check-prefix=SAID
// RUN: tfg-opt %s --split-input-file --check -p 'tfg-functional-to-region,tfg-trim-functions,tfg-unroll-loops{max-iterations=5}' | filecheck %s
// RUN: tfg-opt %s --split-input-file -p 'tfg-unroll-loops{max-nodes=3}' 2>&1 >/dev/null | filecheck %s --check-prefix=FEW

// Two iterations become two copies, and the functions go.
// CHECK-LABEL: producer = 101,
// CHECK-NOT: While
// CHECK: = Sin({{.*}}) name("loop/0/y")
// CHECK: = Sin({{.*}}) name("loop/1/y")
// CHECK-NOT: = Sin
// FEW: not unrolled: too many nodes would be copied; see the option max-nodes
!f = tensor<*xf32>
!i = tensor<*xi32>
!b = tensor<*xi1>
tfg.graph #tf_type.version<producer = 101, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2>} : () -> (!f)
  %zero, %zero_ctl = Const name("zero") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (!i)
  %n, %n_ctl = Const name("n") {dtype = i32, value = dense<2> : tensor<i32>} : () -> (!i)
  %loop, %limit, %last, %loop_ctl = While(%zero, %n, %x) name("loop") {T = [i32, i32, f32], cond = #tf_type.func<@test, {}>, body = #tf_type.func<@step, {}>} : (!i, !i, !f) -> (!i, !i, !f)
  %out, %out_ctl = Neg(%last) name("out") {T = f32} : (!f) -> (!f)
}
tfg.func @test(%i: !i {tfg.name = "i"}, %n: !i {tfg.name = "n"}, %x: !f {tfg.name = "x"}) -> (!b {tfg.name = "result0"}) {
  %go, %go_ctl = Less(%i, %n) name("go") {T = i32} : (!i, !i) -> (!b)
  return(%go) : !b
}
tfg.func @step(%i: !i {tfg.name = "i"}, %n: !i {tfg.name = "n"}, %x: !f {tfg.name = "x"}) -> (!i {tfg.name = "result0"}, !i {tfg.name = "result1"}, !f {tfg.name = "result2"}) {
  %one, %one_ctl = Const name("one") {dtype = i32, value = dense<1> : tensor<i32>} : () -> (!i)
  %next, %next_ctl = AddV2(%i, %one) name("next") {T = i32} : (!i, !i) -> (!i)
  %y, %y_ctl = Sin(%x) name("y") {T = f32} : (!f) -> (!f)
  return(%next, %n, %y) : !i, !i, !f
}

// -----

// A loop that never runs gives its inputs.
// CHECK-LABEL: producer = 102,
// CHECK-NEXT: %[[X:\w+]], %{{.*}} = Placeholder
// CHECK-NEXT: = Neg(%[[X]])
!f = tensor<*xf32>
!i = tensor<*xi32>
!b = tensor<*xi1>
tfg.graph #tf_type.version<producer = 102, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2>} : () -> (!f)
  %zero, %zero_ctl = Const name("zero") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (!i)
  %n, %n_ctl = Const name("n") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (!i)
  %loop, %limit, %last, %loop_ctl = While(%zero, %n, %x) name("loop") {T = [i32, i32, f32], cond = #tf_type.func<@test, {}>, body = #tf_type.func<@step, {}>} : (!i, !i, !f) -> (!i, !i, !f)
  %out, %out_ctl = Neg(%last) name("out") {T = f32} : (!f) -> (!f)
}
tfg.func @test(%i: !i {tfg.name = "i"}, %n: !i {tfg.name = "n"}, %x: !f {tfg.name = "x"}) -> (!b {tfg.name = "result0"}) {
  %go, %go_ctl = Less(%i, %n) name("go") {T = i32} : (!i, !i) -> (!b)
  return(%go) : !b
}
tfg.func @step(%i: !i {tfg.name = "i"}, %n: !i {tfg.name = "n"}, %x: !f {tfg.name = "x"}) -> (!i {tfg.name = "result0"}, !i {tfg.name = "result1"}, !f {tfg.name = "result2"}) {
  %one, %one_ctl = Const name("one") {dtype = i32, value = dense<1> : tensor<i32>} : () -> (!i)
  %next, %next_ctl = AddV2(%i, %one) name("next") {T = i32} : (!i, !i) -> (!i)
  %y, %y_ctl = Sin(%x) name("y") {T = f32} : (!f) -> (!f)
  return(%next, %n, %y) : !i, !i, !f
}

// -----

// A For gets its indices as constants, and its list becomes the rows of a tensor.
// CHECK-LABEL: producer = 103,
// CHECK-NOT: TensorList
// CHECK: = Unpack(
// CHECK-NOT: TensorList
// CHECK: = Neg(
!f = tensor<*xf32>
!i = tensor<*xi32>
!v = tensor<*x!tf_type.variant>
tfg.graph #tf_type.version<producer = 103, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (!f)
  %shape, %shape_ctl = Const name("shape") {dtype = i32, value = dense<3> : tensor<1xi32>} : () -> (!i)
  %rows, %rows_ctl = TensorListFromTensor(%x, %shape) name("rows") {element_dtype = f32, shape_type = i32} : (!f, !i) -> (!v)
  %start, %start_ctl = Const name("start") {dtype = i32, value = dense<1> : tensor<i32>} : () -> (!i)
  %limit, %limit_ctl = Const name("limit") {dtype = i32, value = dense<-1> : tensor<i32>} : () -> (!i)
  %sum, %sum_ctl = Placeholder name("sum") {dtype = f32, shape = #tf_type.shape<3>} : () -> (!f)
  %loop, %last, %loop_ctl = For(%start, %limit, %limit, %rows, %sum) name("loop") {T = [!tf_type.variant, f32], body = #tf_type.func<@add, {}>} : (!i, !i, !i, !v, !f) -> (!v, !f)
  %out, %out_ctl = Neg(%last) name("out") {T = f32} : (!f) -> (!f)
}
tfg.func @add(%i: !i {tfg.name = "i"}, %rows: !v {tfg.name = "rows"}, %sum: !f {tfg.name = "sum"}) -> (!v {tfg.name = "result0"}, !f {tfg.name = "result1"}) {
  %shape, %shape_ctl = Const name("shape") {dtype = i32, value = dense<-1> : tensor<i32>} : () -> (!i)
  %row, %row_ctl = TensorListGetItem(%rows, %i, %shape) name("row") {element_dtype = f32} : (!v, !i, !i) -> (!f)
  %next, %next_ctl = Sub(%row, %sum) name("next") {T = f32} : (!f, !f) -> (!f)
  return(%rows, %next) : !v, !f
}

// -----

// It stays if an input decides the count.
// CHECK-LABEL: producer = 104,
// CHECK: While
// SAID: not unrolled: its number of iterations is not known
!f = tensor<*xf32>
!i = tensor<*xi32>
!b = tensor<*xi1>
tfg.graph #tf_type.version<producer = 104, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2>} : () -> (!f)
  %zero, %zero_ctl = Const name("zero") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (!i)
  %n, %n_ctl = Placeholder name("n") {dtype = i32, shape = #tf_type.shape<>} : () -> (!i)
  %loop, %limit, %last, %loop_ctl = While(%zero, %n, %x) name("loop") {T = [i32, i32, f32], cond = #tf_type.func<@test, {}>, body = #tf_type.func<@step, {}>} : (!i, !i, !f) -> (!i, !i, !f)
  %out, %out_ctl = Neg(%last) name("out") {T = f32} : (!f) -> (!f)
}
tfg.func @test(%i: !i {tfg.name = "i"}, %n: !i {tfg.name = "n"}, %x: !f {tfg.name = "x"}) -> (!b {tfg.name = "result0"}) {
  %go, %go_ctl = Less(%i, %n) name("go") {T = i32} : (!i, !i) -> (!b)
  return(%go) : !b
}
tfg.func @step(%i: !i {tfg.name = "i"}, %n: !i {tfg.name = "n"}, %x: !f {tfg.name = "x"}) -> (!i {tfg.name = "result0"}, !i {tfg.name = "result1"}, !f {tfg.name = "result2"}) {
  %one, %one_ctl = Const name("one") {dtype = i32, value = dense<1> : tensor<i32>} : () -> (!i)
  %next, %next_ctl = AddV2(%i, %one) name("next") {T = i32} : (!i, !i) -> (!i)
  %y, %y_ctl = Sin(%x) name("y") {T = f32} : (!f) -> (!f)
  return(%next, %n, %y) : !i, !i, !f
}

// -----

// It stays if it runs too often.
// CHECK-LABEL: producer = 105,
// CHECK: While
// SAID: not unrolled: it runs more than 5 times; see the option max-iterations
!f = tensor<*xf32>
!i = tensor<*xi32>
!b = tensor<*xi1>
tfg.graph #tf_type.version<producer = 105, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2>} : () -> (!f)
  %zero, %zero_ctl = Const name("zero") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (!i)
  %n, %n_ctl = Const name("n") {dtype = i32, value = dense<6> : tensor<i32>} : () -> (!i)
  %loop, %limit, %last, %loop_ctl = While(%zero, %n, %x) name("loop") {T = [i32, i32, f32], cond = #tf_type.func<@test, {}>, body = #tf_type.func<@step, {}>} : (!i, !i, !f) -> (!i, !i, !f)
  %out, %out_ctl = Neg(%last) name("out") {T = f32} : (!f) -> (!f)
}
tfg.func @test(%i: !i {tfg.name = "i"}, %n: !i {tfg.name = "n"}, %x: !f {tfg.name = "x"}) -> (!b {tfg.name = "result0"}) {
  %go, %go_ctl = Less(%i, %n) name("go") {T = i32} : (!i, !i) -> (!b)
  return(%go) : !b
}
tfg.func @step(%i: !i {tfg.name = "i"}, %n: !i {tfg.name = "n"}, %x: !f {tfg.name = "x"}) -> (!i {tfg.name = "result0"}, !i {tfg.name = "result1"}, !f {tfg.name = "result2"}) {
  %one, %one_ctl = Const name("one") {dtype = i32, value = dense<1> : tensor<i32>} : () -> (!i)
  %next, %next_ctl = AddV2(%i, %one) name("next") {T = i32} : (!i, !i) -> (!i)
  %y, %y_ctl = Sin(%x) name("y") {T = f32} : (!f) -> (!f)
  return(%next, %n, %y) : !i, !i, !f
}

// -----

// It stays if its copies would all draw the same numbers.
// CHECK-LABEL: producer = 106,
// CHECK: While
// SAID: not unrolled: its iterations share seeded random numbers
!f = tensor<*xf32>
!i = tensor<*xi32>
!b = tensor<*xi1>
tfg.graph #tf_type.version<producer = 106, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2>} : () -> (!f)
  %zero, %zero_ctl = Const name("zero") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (!i)
  %n, %n_ctl = Const name("n") {dtype = i32, value = dense<2> : tensor<i32>} : () -> (!i)
  %loop, %limit, %last, %loop_ctl = While(%zero, %n, %x) name("loop") {T = [i32, i32, f32], cond = #tf_type.func<@test, {}>, body = #tf_type.func<@step, {}>} : (!i, !i, !f) -> (!i, !i, !f)
  %out, %out_ctl = Neg(%last) name("out") {T = f32} : (!f) -> (!f)
}
tfg.func @test(%i: !i {tfg.name = "i"}, %n: !i {tfg.name = "n"}, %x: !f {tfg.name = "x"}) -> (!b {tfg.name = "result0"}) {
  %go, %go_ctl = Less(%i, %n) name("go") {T = i32} : (!i, !i) -> (!b)
  return(%go) : !b
}
tfg.func @step(%i: !i {tfg.name = "i"}, %n: !i {tfg.name = "n"}, %x: !f {tfg.name = "x"}) -> (!i {tfg.name = "result0"}, !i {tfg.name = "result1"}, !f {tfg.name = "result2"}) {
  %one, %one_ctl = Const name("one") {dtype = i32, value = dense<1> : tensor<i32>} : () -> (!i)
  %next, %next_ctl = AddV2(%i, %one) name("next") {T = i32} : (!i, !i) -> (!i)
  %size, %size_ctl = Const name("size") {dtype = i32, value = dense<2> : tensor<1xi32>} : () -> (!i)
  %y, %y_ctl = RandomUniform(%size) name("y") {T = i32, dtype = f32, seed = 1, seed2 = 2} : (!i) -> (!f)
  return(%next, %n, %y) : !i, !i, !f
}
