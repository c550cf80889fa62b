# Written by hand, with labels only. `omnitool learn` writes the same from a run, and adds how to find each target.
version: 1
params: [number, customer, city, amount, paid]
steps:
  - {action: type, target: Invoice number, text: "{number}", overwrite: true}
  - {action: type, target: Customer, text: "{customer}", overwrite: true}
  - {action: type, target: City, text: "{city}", overwrite: true}
  - {action: type, target: Amount, text: "{amount}", overwrite: true}
  - {action: click, target: Paid, checked: "{paid}"}
  - {action: click, target: Save, commit: true, then: "Saved invoice {number}", clears: true}
  - {action: read, name: record, target: Last record}
