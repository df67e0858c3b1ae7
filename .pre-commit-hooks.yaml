- id: okdiso-lint
  name: okdiso lint
  description: Check OKD inventories and install-config and agent-config pairs
  language: golang
  # The whole tree, because clusters share site files and are checked against each other.
  entry: okdiso lint
  args: [.]
  pass_filenames: false
  files: \.(ya?ml|csv|tsv|xlsx|json|ign)$
