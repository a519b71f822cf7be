// RUN: tfg-opt %s --load %examples/erfc_as_erf.py -p tfg-apply-rules | filecheck %s
// RUN: tfg-opt %s --load %examples/erfc_as_erf.py --load %examples/merge_qkv.py -p "tfg-apply-rules{names=merge_qkv}" | filecheck %s --check-prefix=OTHER
// RUN: not tfg-opt %s --load %examples/erfc_as_erf.py -p "tfg-apply-rules{names=compliment}" 2>&1 | filecheck %s --check-prefix=MISSPELT
// RUN: tfg-opt %s -p tfg-apply-rules 2>&1 | filecheck %s --check-prefix=NONE

// CHECK: Erf(%Placeholder)
// CHECK: Sub({{.*}}) name("out")
// OTHER: Erfc(%Placeholder) name("out")
// MISSPELT: there is no rule 'compliment'; did you mean 'complement'?
// NONE: no rules are loaded; give their file with --load
tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %out, %out_ctl = Erfc(%x) name("out") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
}
