# Add this step to bitbucket-pipelines.yml before the check's, or beside it under `parallel`. See docs/ci.md.
# It fails until the repository has the variable SWARM_DAO_MODEL, and that model's key.
pipelines:
  pull-requests:
    "**":
      - step:
          name: Swarm DAO review
          image: python:3.12
          clone:
            depth: full
          script:
            # The change is only read as git objects. Its files leave the folder before anything is started there.
            - git fetch --quiet --no-tags origin "+refs/heads/$BITBUCKET_PR_DESTINATION_BRANCH:refs/swarm-dao/base"
            - git checkout --quiet --force --detach refs/swarm-dao/base
            # Where you got Swarm DAO, at a commit you trust.
            - pip install --quiet "git+https://HOST/OWNER/swarm-dao.git@COMMIT"
            - export DAO_BITBUCKET_TOKEN="${SWARM_DAO_COMMENT_TOKEN:-}"
            - swarm-dao review --no-run --post --base refs/swarm-dao/base --head "$BITBUCKET_COMMIT"
