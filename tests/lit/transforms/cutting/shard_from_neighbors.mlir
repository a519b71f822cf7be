// RUN: tfg-opt %s -p tfg-shard-from-neighbors | filecheck %s --check-prefix=IN
// RUN: tfg-opt %s -p 'tfg-shard-from-neighbors{out-edges=true}' | filecheck %s --check-prefix=OUT
// RUN: tfg-opt %s -p 'tfg-shard-from-neighbors{nodes=placed}' | filecheck %s --check-prefix=NAMED
// RUN: not tfg-opt %s -p 'tfg-shard-from-neighbors{nodes=plcaed}' 2>&1 | filecheck %s --check-prefix=ERROR

// IN: Source name("source") :
// IN: ) [%{{.*}}] device("/job:a/device:TPU_REPLICATED_CORE:2") name("lowest") :
// IN: ) name("by_attribute") {_XlaSharding = "\08\01\22\01\01"}
// IN: ) name("no_core") :
// IN: ) device("/cpu:0") name("placed")

// OUT: Source name("source") {_XlaSharding = "\08\01\22\01\01"}
// OUT: ] name("lowest") :

// NAMED: ] name("lowest") :
// NAMED: ) device("/job:a/device:TPU_REPLICATED_CORE:2") name("placed")
// ERROR: did you mean 'placed'
!t = tensor<*xf32>
tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {
  %s, %c0 = Source name("source") : () -> (!t)
  %ten, %c1 = Op(%s) device("/device:TPU_REPLICATED_CORE:10") name("ten") : (!t) -> (!t)
  %two, %c2 = Op(%s) device("/job:a/device:TPU_REPLICATED_CORE:2") name("two") : (!t) -> (!t)
  %one, %c3 = Op(%s) name("one") {_XlaSharding = "\08\01\22\01\01"} : (!t) -> (!t)
  %all, %c4 = Op(%s) device("/device:TPU_REPLICATED_CORE:0") name("replicated") {_XlaSharding = ""} : (!t) -> (!t)
  %gpu, %c5 = Op(%s) device("/device:GPU:0") name("gpu") : (!t) -> (!t)
  %c6 = Op(%ten, %two) [%c3] name("lowest") : !t, !t
  %c7 = Op(%two, %one) name("by_attribute") : !t, !t
  %c8 = Op(%all, %gpu) name("no_core") : !t, !t
  %c9 = Op(%two) device("/cpu:0") name("placed") : !t
}
