#!/usr/bin/env bash
# Traces classify, live, train and studio in a network namespace of their own, and fails if any
# of them tries to reach an address. Needs Linux, strace, unshare, and the pose networks cached.
set -euo pipefail
if [ "${1:-}" != inside ]; then exec unshare --map-root-user --net "$0" inside; fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
python -c "
import fcntl, socket, struct, pathlib
from pose.cartoon.figure import film
from pose.cartoon.moves import perform
from pose.video.encoding import video_writer
fcntl.ioctl(socket.socket(), 0x8914, struct.pack('16sh22x', b'lo', 1))  # loopback up
for action in ('wave', 'squat'):
    with video_writer(pathlib.Path('clips', action, 'a.mp4'), 30) as write:
        for frame in film(perform(action, 3)):
            write(frame)"

traced() {
  strace -f --seccomp-bpf -qq -e trace=connect,sendto,sendmsg,sendmmsg -o "$1.trace" "${@:2}" >"$1.out"
}
traced control python -c "import socket; socket.socket().connect_ex(('127.0.0.1', 9))"
grep -q AF_INET control.trace || { echo "the trace sees no connections at all"; exit 1; }
rm control.trace

traced classify stgcn classify clips --save drawn
traced live stgcn live clips/wave/a.mp4 --headless
traced train stgcn train clips --out run --epochs 1
traced studio timeout 25 stgcn studio --port 8765 &
until [ -s studio.out ]; do sleep 0.2; done
python -c "
import http.client
page = http.client.HTTPConnection('127.0.0.1', 8765)
page.request('POST', '/api/classify', open('clips/wave/a.mp4', 'rb').read())
assert b'wave' in page.getresponse().read()"
wait

if grep AF_INET ./*.trace; then exit 1; fi
echo "No connection was attempted by:" ./*.trace
