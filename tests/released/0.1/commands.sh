#!/usr/bin/env bash
# Command lines, as scripts and makefiles have them.
set -euxo pipefail
files=(kernels.pisa library.pisa)

# usage: fails STATUS ARGUMENT...
fails() {
  local status=0
  "$PISAC" "${@:2}" 2>errors || status=$?
  [[ $status == "$1" ]]
}

"$PISAC" --version
"$PISAC" targets >list
for target in sve2 sve2p2 gfx1030 gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1200 gfx1201 gfx1250; do
  grep -qw $target list
  "$PISAC" compile "${files[@]}" --target $target -o $target.bin
  [[ $(head -c 4 $target.bin) == $'\x7fELF' ]]
done
"$PISAC" compile "${files[@]}" --target aarch64-unknown-linux-gnu -o - | cmp - sve2.bin
"$PISAC" compile "${files[@]}" --target amdgcn-amd-amdhsa --cpu gfx1100 -O2 -j 1 -o - | cmp - gfx1100.bin
"$PISAC" compile - library.pisa --target sve2 -o piped.o <kernels.pisa
cmp piped.o sve2.bin

"$PISAC" check "${files[@]}" -Werror --color never
"$PISAC" check kernels.pisa
fails 1 check kernels.pisa -Werror
fails 1 compile kernels.pisa --target sve2
grep -q 'kernels.pisa:4:' errors
fails 1 compile kernels.pisa --target sve2 --error-format json
head -n 1 errors >error.json
fails 2 compile "${files[@]}" --target nothing

"$PISAC" compile "${files[@]}" --target sve2
"$PISAC" compile "${files[@]}" --target gfx1100
[[ -s kernels.o && -s kernels.hsaco ]]
"$PISAC" compile "${files[@]}" --target sve2 -O0 -g --emit obj,asm,ir,header,report,report-json,html,cfg -o all
for extension in o s ir h txt json html dot; do
  [[ -s all.$extension ]]
done
"$PISAC" compile "${files[@]}" --target sve2,gfx1100 --emit html -o both.html
"$PISAC" compile "${files[@]}" --target sve2 --emit obj=k.o --emit header=k.h --depfile k.d \
  --symbol-prefix my_ --signature 'scale(*mut f32, f32)' --time-passes --dump-after parse,all 2>errors
[[ $(cat k.d) == 'k.o k.h: kernels.pisa library.pisa' ]]
grep -q my_scale_run k.h
for target in sve2 gfx1100; do
  "$PISAC" compile "${files[@]}" --target $target --emit report-json >report-$target.json
done
"$PISAC" completions bash >pisac.bash
"$PISAC" man >manual

"$PISAC" run "${files[@]}" --kernel scale --global 3 --local 2 --offset 1 --arg list:f32:1..5 --arg f32:0.5 >result
grep -q '1.0 1.0 1.5 2.0' result
"$PISAC" run "${files[@]}" --kernel mirror --global 4 --local 4 --arg zeros:u32:4 --arg shared:16 \
  --save 0=sums.bin --step-limit 100000 --float-exceptions --printf-buffer 8
[[ $(od -An -tu4 sums.bin | xargs) == '106 103 101 100' ]]
"$PISAC" run "${files[@]}" --kernel scale --global 1 --arg buf:sums.bin --arg hex:00000040 --save 0=sums.npy
"$PISAC" run "${files[@]}" --kernel scale --global 1 --arg buf:sums.npy --arg f32:1 --print 0=u32 >result
grep -q '212 103 101 100' result
fails 1 run "${files[@]}" --kernel scale --global 5 --arg zeros:f32:4 --arg f32:1
