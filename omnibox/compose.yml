# One Windows 11 VM. `omnitool vm` fills in the variables, and relative paths lie in that VM's private folder.
services:
  windows:
    image: ${OMNIBOX_IMAGE:?}
    container_name: ${OMNIBOX_CONTAINER:?}
    labels:
      omnibox.folder: ${OMNIBOX_FOLDER:?}
    environment:
      VERSION: ${OMNIBOX_VERSION:?}
      RAM_SIZE: ${OMNIBOX_MEMORY:?}
      CPU_CORES: ${OMNIBOX_CORES:?}
      DISK_SIZE: ${OMNIBOX_DISK:?}
      DISK_FMT: qcow2 # stays small when copied, even where files cannot be sparse
      WIDTH: ${OMNIBOX_WIDTH:?}
      HEIGHT: ${OMNIBOX_HEIGHT:?}
      KEYBOARD: ${OMNIBOX_KEYBOARD:?}
      USERNAME: ${OMNIBOX_USER:?}
      PASSWORD: ${OMNIBOX_PASSWORD:?}
      USER_PORTS: ${OMNIBOX_GUEST_PORT:?} # needed when the image falls back to user-mode networking
      LOG: "Y" # C:\OEM\install.log
      SAMBA: "N" # its share takes no password
      PROTECT: "Y" # the web viewer asks for the Windows password
      # The image's VNC server has no password, and any local user can reach the container's own address.
      # This gives it one, on its raw port and its WebSocket alike. QEMU does not start if it cannot be set.
      ARGUMENTS: -object secret,id=omnibox,file=/vnc-password -set vnc.default.password-secret=omnibox
    devices:
      - /dev/kvm
      - /dev/net/tun
    cap_add:
      - NET_ADMIN
    ports:
      - 127.0.0.1:${OMNIBOX_VIEWER_PORT:?}:8006
      - 127.0.0.1:${OMNIBOX_VNC_PORT:?}:5900
      - 127.0.0.1:${OMNIBOX_HELPER_PORT:?}:${OMNIBOX_GUEST_PORT:?}
    volumes:
      - ./storage:/storage
      - ./oem:/oem:ro
      - ./vnc-password:/vnc-password:ro
    restart: "no" # only the manager knows whether the disk is in the middle of a restore
    stop_grace_period: 2m # the image gives Windows 105 s to shut down
