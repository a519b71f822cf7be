pdl.pattern : benefit(1) {
  %type = pdl.type
  %x = pdl.operand
  %inner = pdl.operation "stablehlo.negate"(%x : !pdl.value) -> (%type : !pdl.type)
  %negated = pdl.result 0 of %inner
  %outer = pdl.operation "stablehlo.negate"(%negated : !pdl.value) -> (%type : !pdl.type)
  pdl.rewrite %outer {
    pdl.replace %outer with (%x : !pdl.value)
  }
}
