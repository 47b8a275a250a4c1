# A merge request can rewrite its own .gitlab-ci.yml. So keep this file in a protected project, and name it as your
# project's CI/CD configuration file: swarm-dao.yml@group/policy. See docs/ci.md.
workflow:
  rules:
    # A second pipeline for the request's branch would have no check, and could be the one that lets it merge.
    - if: $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS && $CI_COMMIT_BRANCH != $CI_DEFAULT_BRANCH
      when: never
    - when: always

swarm-dao:
  image: python:3.12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables: &swarm-dao
    GIT_DEPTH: "0"
    SWARM_DAO_SOURCE: git+https://HOST/OWNER/swarm-dao.git@COMMIT # where you got Swarm DAO, at a commit you trust
  script:
    - pip install --quiet "$SWARM_DAO_SOURCE"
    - export SWARM_DAO_REQUEST="$CI_MERGE_REQUEST_IID"
    - export DAO_GITLAB_TOKEN="${SWARM_DAO_READ_TOKEN:-}" DAO_GITLAB_API_BASE="$CI_API_V4_URL"
    - |
      if [ "$CI_MERGE_REQUEST_EVENT_TYPE" = merge_train ]; then
        git update-ref refs/swarm-dao/base "$CI_MERGE_REQUEST_TARGET_BRANCH_SHA" # with the requests ahead of this one
        # A train that squashes leaves out the request's own last commit, which its comments are about.
        git fetch --quiet --no-tags origin "+refs/merge-requests/$CI_MERGE_REQUEST_IID/head:refs/swarm-dao/request" ||
          echo "The merge request could not be fetched, so its comments may not count."
      else
        git fetch --quiet --no-tags origin "+refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME:refs/swarm-dao/base"
      fi
    - swarm-dao check --base refs/swarm-dao/base

# It runs once the project has the variable SWARM_DAO_MODEL, and then needs that model's key.
swarm-dao-review:
  image: python:3.12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_MERGE_REQUEST_EVENT_TYPE != "merge_train" && $SWARM_DAO_MODEL
  variables: *swarm-dao
  script:
    # The change is only read as git objects. Its files leave the folder before anything is started there.
    - git fetch --quiet --no-tags origin "+refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME:refs/swarm-dao/base"
    - git checkout --quiet --force --detach refs/swarm-dao/base
    - pip install --quiet "$SWARM_DAO_SOURCE"
    - export DAO_GITLAB_TOKEN="${SWARM_DAO_COMMENT_TOKEN:-}" DAO_GITLAB_API_BASE="$CI_API_V4_URL"
    - >-
      swarm-dao review --no-run --post --format codequality --output swarm-dao-quality.json
      --base refs/swarm-dao/base --head "${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-$CI_COMMIT_SHA}"
  artifacts:
    when: always
    reports:
      codequality: swarm-dao-quality.json

# This file replaces .gitlab-ci.yml, so it starts that one. An include would let the change add keys to the job above.
# Delete this job if the project has no .gitlab-ci.yml.
project:
  variables:
    PARENT_PIPELINE_SOURCE: $CI_PIPELINE_SOURCE
  trigger:
    include:
      - project: $CI_PROJECT_PATH
        ref: $CI_COMMIT_SHA
        file: .gitlab-ci.yml
    strategy: depend
    forward:
      pipeline_variables: true
