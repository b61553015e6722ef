- task_id: 1
  run: true
  affected_files: api/
- task_id: 2
  depends_on: 1
  instructions: Document the api package
  budget: 500k
