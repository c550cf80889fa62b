# Added to compose.yml when Windows is installed from the user's own ISO.
services:
  windows:
    volumes:
      - type: bind
        source: ${OMNIBOX_ISO:?}
        target: /custom.iso
        read_only: true
