// RUN: tfg-opt %s --split-input-file -p 'tfg-to-checked-form{optimize=false}' 2>%t | filecheck %s
// RUN: filecheck %s --check-prefix=REMARK < %t

!f = tensor<*xf32>

// Placeholders become arguments, sorted by name. Nodes are sorted and typed, and lose their tokens and devices.
// CHECK-LABEL: tfg.func @main(%a: tensor<?x3xf32> {tfg.name = "a", tfg.tensor = "a:0"},
// CHECK-NEXT: %b: tensor<3xf32>
// CHECK-NEXT: -> (tensor<?x3xf32> {tfg.name = "sorted", tfg.tensor = "sorted:0"})
// CHECK-NEXT: = Neg(%b) name("n") {T = f32} : (tensor<3xf32>) -> (tensor<3xf32>)
// CHECK-NEXT: = AddV2(%a, %Neg) name("sorted") {T = f32} :
// CHECK-NEXT: return(%AddV2) :
tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
  %y, %c0 = AddV2(%a, %n) [%c3] device("/CPU:0") name("sorted") {T = f32, _class = ["loc:@b"]} : (!f, !f) -> (!f)
  %n, %c1 = Neg(%b) name("n") {T = f32} : (!f) -> (!f)
  %b, %c2 = Placeholder name("b") {dtype = f32, shape = #tf_type.shape<3>} : () -> (!f)
  %a, %c3 = Placeholder name("a") {dtype = f32, shape = #tf_type.shape<-1x3>} : () -> (!f)
}

// -----

!f = tensor<*xf32>
!i = tensor<*xi32>

// A compiled call is inlined, and what its shapes decide is folded.
// CHECK-LABEL: tfg.name = "compiled"
// CHECK-NEXT: Const {{.*}} dense<[2, 3]>
// CHECK-NEXT: Reshape(%x, %Const) name("compiled/reshape")
// CHECK-NEXT: return(%Reshape) : tensor<2x3xf32>
tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
  %x, %c0 = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (!f)
  %y, %c1 = PartitionedCall(%x) name("compiled") {Tin = [f32], Tout = [f32], _XlaMustCompile = true, f = #tf_type.func<@f, {}>} : (!f) -> (!f)
}
tfg.func @f(%v: !f {tfg.name = "v"}) -> (!f {tfg.name = "w"}) attributes {tf._XlaMustCompile = true, tf._noinline = true} {
  %s, %c0 = Shape(%v) name("shape") {T = f32} : (!f) -> (!i)
  %r, %c1 = Reshape(%v, %s) name("reshape") {T = f32} : (!f, !i) -> (!f)
  return(%r) : !f
}

// -----

!f = tensor<*xf32>
!b = tensor<*xi1>
!i = tensor<*xi32>

// TF1 control flow becomes regions.
// CHECK-LABEL: tfg.name = "merged"
// CHECK-NEXT: StatelessIfRegion %p then {
// CHECK-NEXT: Neg(%x)
// CHECK: } else {
// CHECK-NEXT: Abs(%x)
module attributes {tfg.interface = [{name = "user", fetches = ["merged:0"]}]} {
tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
  %x, %c0 = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2>} : () -> (!f)
  %p, %c1 = Placeholder name("p") {dtype = i1, shape = #tf_type.shape<>} : () -> (!b)
  %s:2, %c2 = Switch(%x, %p) name("s") {T = f32} : (!f, !b) -> (!f, !f)
  %abs, %c3 = Abs(%s#0) name("abs") {T = f32} : (!f) -> (!f)
  %neg, %c4 = Neg(%s#1) name("neg") {T = f32} : (!f) -> (!f)
  %m:2, %c5 = Merge(%abs, %neg) name("merged") {N = 2 : i64, T = f32} : (!f, !f) -> (!f, !i)
}
}

// -----

!f = tensor<*xf32>
!b = tensor<*xi1>
!r = tensor<*x!tf_type.resource>

// A variable is an argument. One that a branch writes is a result of the branch, and of the function.
// CHECK-LABEL: %v: tensor<2xf32> {tfg.name = "v", tfg.variable = "v"})
// CHECK-NEXT: -> (tensor<2xf32> {tfg.name = "read", tfg.tensor = "read:0"},
// CHECK-NEXT: tensor<2xf32> {tfg.name = "v", tfg.variable = "v"})
// CHECK-NEXT: StatelessIfRegion %p then {
// CHECK-NEXT: AddV2(%v, %x)
// CHECK: } else {
// CHECK-NEXT: yield(%v)
// CHECK: return(%StatelessIfRegion, %StatelessIfRegion) :
// REMARK: the graph has no checkpoint, so all its variables become arguments
tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
  %x, %c0 = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2>} : () -> (!f)
  %p, %c1 = Placeholder name("p") {dtype = i1, shape = #tf_type.shape<>} : () -> (!b)
  %v, %c2 = VarHandleOp name("v") {dtype = f32, shape = #tf_type.shape<2>, shared_name = "v"} : () -> (!r)
  %c3 = IfRegion %p then {
    %c4 = AssignAddVariableOp(%v, %x) name("add") {dtype = f32} : !r, !f
    yield [%c4]
  } else {
    yield
  } : (!b) -> ()
  %read, %c5 = ReadVariableOp(%v) [%c3] name("read") {dtype = f32} : (!r) -> (!f)
}

// -----

!f = tensor<*xf32>
!i = tensor<*xi32>
!l = tensor<*x!tf_type.variant>

// A list of a known size is a tensor. One of an unknown size stays.
// CHECK-LABEL: tfg.name = "fixed"
// CHECK: GatherV2(%x, %n, %{{.*}}) name("fixed/GatherV2") {{.*}} -> (tensor<3xf32>)
// CHECK: TensorListReserve(%{{.*}}, %n)
// CHECK: TensorListLength
tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
  %x, %c0 = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (!f)
  %n, %c1 = Placeholder name("n") {dtype = i32, shape = #tf_type.shape<>} : () -> (!i)
  %any, %c2 = Const name("any") {dtype = i32, value = dense<-1> : tensor<i32>} : () -> (!i)
  %rows, %c3 = TensorListFromTensor(%x, %any) name("rows") {element_dtype = f32, shape_type = i32} : (!f, !i) -> (!l)
  %row, %c4 = TensorListGetItem(%rows, %n, %any) name("fixed") {element_dtype = f32} : (!l, !i, !i) -> (!f)
  %open, %c5 = TensorListReserve(%any, %n) name("open") {element_dtype = f32, shape_type = i32} : (!i, !i) -> (!l)
  %length, %c6 = TensorListLength(%open) name("length") : (!l) -> (!i)
}

// -----

!f = tensor<*xf32>
!b = tensor<*xi1>
!s = tensor<*x!tf_type.string>

// An assert goes. Other effects keep their order, by the only tokens that remain.
// CHECK-LABEL: tfg.name = "asserted"
// CHECK-NEXT: %[[FIRST:.*]] = WriteFile(%s, %s) name("first")
// CHECK-NEXT: %[[SECOND:.*]] = WriteFile(%s, %s) [%[[FIRST]]] name("second")
// CHECK-NEXT: return(%p) [%[[SECOND]] {tfg.name = "effects"}]
// REMARK: the export leaves out 1 of the graph's nodes, which only assert or print: Assert
tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
  %p, %c0 = Placeholder name("p") {dtype = i1, shape = #tf_type.shape<>} : () -> (!b)
  %s, %c1 = Placeholder name("s") {dtype = !tf_type.string, shape = #tf_type.shape<>} : () -> (!s)
  %second = WriteFile(%s, %s) [%check] name("second") : !s, !s
  %check = Assert(%p, %p) [%first] name("check") {T = [i1]} : !b, !b
  %first = WriteFile(%s, %s) name("first") : !s, !s
  %y, %c2 = Identity(%p) [%second] name("asserted") {T = i1} : (!b) -> (!b)
}
