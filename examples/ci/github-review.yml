# Save as .github/workflows/swarm-dao-review.yml. It fails until it has a model and that model's key. See docs/ci.md.
# In a public repository, first allow pull_request_target for this file under Settings, Actions, Policies.
name: Swarm DAO review
on:
  # Unlike pull_request, this event never takes the workflow from the change, and has the secrets for a fork's too.
  pull_request_target: # zizmor: ignore[dangerous-triggers] the change is only read as git objects, and none of it is run
    types: [opened, reopened, synchronize, edited] # an edit can change the base
  merge_group:
permissions: {}
concurrency:
  group: swarm-dao-review-${{ github.event.number || github.sha }}
  cancel-in-progress: true
jobs:
  swarm-dao-review:
    name: swarm-dao-review
    if: github.event_name != 'merge_group' # where this is required, a request has passed it before it is queued
    runs-on: ubuntu-latest
    environment: swarm-dao-review # holds the key, and can make each run wait for a person
    permissions:
      contents: read
      pull-requests: write # the review's comment
    steps:
      # Never give the change's ref.
      - uses: actions/checkout@fbc6f3992d24b796d5a048ff273f7fcc4a7b6c09 # v5.1.0
        with:
          persist-credentials: false
      # The repository that you got Swarm DAO from, at a commit that you trust.
      - uses: OWNER/swarm-dao@COMMIT # zizmor: ignore[unpinned-uses] a placeholder: put a whole hash in, and drop this comment
        with:
          check: false # swarm-dao.yml runs that, with a token that cannot write
          review: true
        env:
          SWARM_DAO_MODEL: ${{ vars.SWARM_DAO_MODEL }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }} # or the variable of your model's provider
