

xPlaceholder*
dtype0

outNegxx*
T0