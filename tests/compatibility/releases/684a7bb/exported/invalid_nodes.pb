

xPlaceholder*
dtype0

nPlaceholder*
dtype0
#
mixed_typesAddV2xn*
T0
 
integer_rootSqrtn*
T0
6

no_stridesConv2Dxx*
T0*
paddingSAME
3
misspeltMatMulxx*
T0*

transpos_a("ª