#!/usr/bin/env bash
# Builds and runs the C programs, with each mix of new outputs and those that the release made.
set -euxo pipefail
compile() { "$PISAC" compile kernels.pisa library.pisa "$@"; }
emulate() { [[ $(qemu-aarch64 -cpu max,pauth-impdef=on -L /usr/aarch64-linux-gnu "$1") == ok ]]; }
cross=(aarch64-linux-gnu-gcc -std=c99 -Wall -Werror)

mkdir new
compile --target sve2 --emit obj,header -o new/kernels
compile --target sve2 --emit obj,header -o new/typed --symbol-prefix typed_ --signature 'scale(*mut f32, f32)'
cp new/typed.h .
for headers in new kept; do
  "${cross[@]}" -I $headers -c host.c
  for object in new/kernels.o kept/kernels.o; do
    "${cross[@]}" host.o $object new/typed.o -o host
    emulate ./host
  done
done

# The program calls into a shared library of kernels.
"${cross[@]}" -shared new/kernels.o new/typed.o -o libkernels.so
"${cross[@]}" host.o ./libkernels.so -o host
emulate ./host

compile --target gfx1100 --emit header -o gfx1100.h
compile --target gfx1201 --emit header -o gfx1201.h
clang-22 -std=c99 -Wall -Werror amd.c -o amd
[[ $(./amd) == ok ]]

rm typed.h
"$PISAC" cmake >Pisac.cmake
cmake -B build -G Ninja -DPISAC_EXECUTABLE="$PISAC" \
  -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc
cmake --build build
emulate build/host
