#!/bin/sh
# Runs inside the sandbox. When the screen or the window manager ends, so does the sandbox.
set -eu

cp -Rn --no-preserve=mode /etc/omnitool/skel/. "$HOME" || true
mkdir -p "$HOME/Desktop" "$HOME/Documents" "$HOME/Downloads" /tmp/.X11-unix

if [ -n "${http_proxy:-}" ]; then
    socat TCP-LISTEN:3128,bind=127.0.0.1,fork,reuseaddr UNIX-CONNECT:/run/omnitool/proxy &
fi

# The tree and the helper are extras: nothing waits for them, and the sandbox works without them.
if command -v dbus-daemon >/dev/null && [ -d /usr/share/dbus-1/accessibility-services ]; then
    export AT_SPI_BUS_ADDRESS=unix:path=/tmp/accessibility
    unset NO_AT_BRIDGE
    dbus-daemon --config-file=/etc/omnitool/accessibility.conf --nofork --nosyslog >/dev/null &
fi

# Xvnc writes its display number to the pipe once it takes clients.
mkfifo /tmp/display
Xvnc :0 -geometry 1280x800 -depth 24 -dpi 96 -s 0 -nolisten tcp -desktop sandbox -displayfd 3 \
    -rfbport -1 -rfbunixpath /run/vnc/socket -SecurityTypes None -AlwaysShared -FrameRate 120 \
    -SendPrimary=0 -Log '*:stderr:0' 3>/tmp/display &
read -r _ </tmp/display
: >/run/vnc/listening

if command -v python3 >/dev/null; then
    python3 -I -S -B /opt/guest/__main__.py /run/omnitool/guest.json &
fi

exec openbox --sm-disable --startup 'sh -c "
    pcmanfm --desktop &
    test -e /opt/kit/start.sh && sh /opt/kit/start.sh &
    exec tint2 -c /run/omnitool/tint2rc"'
