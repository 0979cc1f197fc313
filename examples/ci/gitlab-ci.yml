# Add this job to .gitlab-ci.yml. It reads tillproof.toml, and three CI/CD variables:
#   TILLPROOF_URL      the address of your Tillproof
#   TILLPROOF_API_KEY  masked; a key with the read and run scopes
#   TILLPROOF_SOURCE   the git URL of your copy of Tillproof
tillproof:
  image: python:3.12
  interruptible: true
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    # These runs are the baselines of later merge requests.
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  before_script:
    - git clone --quiet --depth 1 "$TILLPROOF_SOURCE" /opt/tillproof/source
    - python -m venv /opt/tillproof/venv
    - /opt/tillproof/venv/bin/pip install --quiet --constraint /opt/tillproof/source/constraints.txt httpx
    - /opt/tillproof/venv/bin/pip install --quiet --no-deps /opt/tillproof/source
    # Install your agent's dependencies here.
  script:
    - >
      /opt/tillproof/venv/bin/tillproof run
      --junit tillproof-junit.xml
      --baseline "${CI_MERGE_REQUEST_DIFF_BASE_SHA:-$CI_COMMIT_BEFORE_SHA}"
  artifacts:
    when: always
    reports:
      junit: tillproof-junit.xml
