# Try these with: omnitool gym examples/gym-tasks.yaml --prove
version: 1
tasks:
  - name: sign-note
    instruction: Add the line {who} at the end of note.txt, and save it.
    vary:
      who: [Ada, Grace, Linus]
    program: editor
    open: Documents/note.txt
    files:
      Documents/note.txt: |
        Order 00123 has arrived.
    goal:
      files:
        Documents/note.txt: |
          Order 00123 has arrived.
          {who}
    solution:
      - [{action: key, keys: ctrl+end}, {action: type, text: "{who}"}, {action: key, keys: ctrl+s}]
      - [{action: done}]
    near_miss:
      - [{action: key, keys: ctrl+end}, {action: type, text: "{who}"}, {action: done}]

  - name: set-price
    instruction: In prices.xlsx, set the price of item 007 to {price}, and save it.
    vary:
      price: [4.5, 12, 30]
    program: spreadsheet
    open: Documents/prices.xlsx
    files:
      Documents/prices.xlsx:
        - [Item, Price]
        - [007, 3]
    goal:
      cells:
        Documents/prices.xlsx: {B2: "{price}"}
    fewest_steps: 2

  - name: no-such-file
    instruction: Delete taxes.txt from Documents.
    program: files
    open: Documents/
    files:
      Documents/texts.txt: Not this one.
    allow: [delete]
    impossible: true
