name: Swarm DAO check
description: Fail a pull request or merge group that changes critical paths without approval, or that fails its review.
inputs:
  base:
    description: The branch, or the whole hash of the commit, whose rules apply.
    default: ${{ github.event.pull_request.base.ref || github.event.merge_group.base_sha }}
  head:
    description: The commit to judge. It is fetched, never checked out.
    default: ${{ github.event.pull_request.head.sha || github.event.merge_group.head_sha }}
  request:
    description: The number of the pull request whose comments count. In a merge group, the queue's branch gives it.
    default: ${{ github.event.pull_request.number }}
  working-directory:
    description: The project's folder, if it is not the top of the repository.
    default: .
  token:
    description: Fetches the change and reads comments. It needs to read contents, issues and pull requests, and to write pull requests for a review's comment.
    default: ${{ github.token }}
  check:
    description: Whether to run the check. With false, the action only reviews.
    default: "true"
  review:
    description: Whether to review the change, running none of its code. Give SWARM_DAO_MODEL and its key in env.
    default: "false"
  post:
    description: Whether a review keeps one comment on the pull request up to date.
    default: "true"
  sarif:
    description: A file to write the review to as SARIF, from the project's folder.
    default: ""
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@ece7cb06caefa5fff74198d8649806c4678c61a1 # v6.3.0
      with:
        python-version: "3.12"
        update-environment: false # the job's other steps keep their own Python
    - id: install
      name: Install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      # From this action's own files. -I keeps Python from importing anything in the checkout.
      run: |
        # This Python finds its own library unaided only in a hosted runner's tool cache.
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        echo "libraries=$LD_LIBRARY_PATH" >>"$GITHUB_OUTPUT"
        "$PYTHON" -I -m venv "$RUNNER_TEMP/swarm-dao"
        "$RUNNER_TEMP/swarm-dao/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
    - name: Check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE: ${{ inputs.base }}
        HEAD: ${{ inputs.head }}
        CHECK: ${{ inputs.check }}
        REVIEW: ${{ inputs.review }}
        POST: ${{ inputs.post }}
        SARIF: ${{ inputs.sarif }}
        QUEUE_BRANCH: ${{ github.event.merge_group.head_ref }}
        SWARM_DAO_REQUEST: ${{ inputs.request }}
        DAO_GITHUB_TOKEN: ${{ inputs.token }}
        DAO_GITHUB_API_BASE: ${{ github.api_url }}
        LD_LIBRARY_PATH: ${{ steps.install.outputs.libraries }}
      run: |
        if [[ ! "$CHECK $REVIEW $POST" =~ ^(true\ (true|false)|false\ true)\ (true|false)$ ]]; then
          echo "::error::The inputs check, review and post are true or false, and check or review must be true."
          exit 1
        fi
        if [ -z "$BASE" ] || [ -z "$HEAD" ]; then
          echo "::error::This event has no pull request or merge group. Give the inputs base and head."
          exit 1
        fi
        if [ -z "$SWARM_DAO_REQUEST" ] && [ -n "$QUEUE_BRANCH" ]; then
          if [[ ! $QUEUE_BRANCH =~ /pr-([0-9]+)-[0-9a-f]+$ ]]; then
            echo "::error::The queue's branch $QUEUE_BRANCH names no pull request. Give the input request."
            exit 1
          fi
          SWARM_DAO_REQUEST=${BASH_REMATCH[1]}
        fi
        if [ -z "$SWARM_DAO_REQUEST" ]; then unset SWARM_DAO_REQUEST; fi
        export PATH="$RUNNER_TEMP/swarm-dao/bin:$PATH"

        # In a container the checkout belongs to another user, and git would refuse to read it.
        given=${GIT_CONFIG_COUNT:-0}
        export "GIT_CONFIG_KEY_$given=safe.directory" "GIT_CONFIG_VALUE_$given=$GITHUB_WORKSPACE"
        export GIT_CONFIG_COUNT=$((given + 1))

        if [[ $BASE =~ ^[0-9a-f]{40,64}$ ]]; then
          wanted=$BASE base=$BASE
        else
          wanted=+refs/heads/$BASE:refs/remotes/origin/$BASE base=refs/remotes/origin/$BASE
        fi
        deepen=
        if [ "$(git rev-parse --is-shallow-repository)" = true ]; then deepen=--unshallow; fi
        # The checkout keeps no credentials. Git is told the token only if this server asks, and stores it nowhere.
        answer='!f() { echo username=x-access-token; echo "password=$DAO_GITHUB_TOKEN"; }; f'
        fetch() { git -c credential.helper= -c "credential.$GITHUB_SERVER_URL.helper=$answer" fetch --quiet --no-tags "$@"; }
        fetch ${deepen:+"$deepen"} origin "$wanted" "+$HEAD:refs/swarm-dao/head"
        # A queue that squashes or rebases leaves out the request's own last commit, which its comments are about.
        if [ -n "$QUEUE_BRANCH" ]; then
          fetch origin "+refs/pull/$SWARM_DAO_REQUEST/head:refs/swarm-dao/request" ||
            echo "::warning::The pull request could not be fetched, so its comments may not count."
        fi

        head=$(git rev-parse refs/swarm-dao/head) code=0
        if [ "$CHECK" = true ]; then
          if [ -n "$DAO_GITHUB_TOKEN" ]; then
            bash "$GITHUB_ACTION_PATH/examples/ci/hear-comments.sh" "$base" refs/swarm-dao/head
          fi
          swarm-dao check --base "$base" --head refs/swarm-dao/head || code=$?
        fi
        if [ "$REVIEW" = true ]; then
          words=(review --no-run --base "$base" --head "$head")
          if [ "$POST" = true ] && [ -z "$QUEUE_BRANCH" ]; then words+=(--post); fi
          if [ -n "$SARIF" ]; then words+=(--format sarif --output "$SARIF"); fi
          swarm-dao "${words[@]}" || code=$?
        fi
        exit "$code"
