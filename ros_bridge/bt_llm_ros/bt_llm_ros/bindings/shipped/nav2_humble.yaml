# Nav2 on Humble, whose result has no error code.
version: 1
include: [nav2]
skills:
  navigate:
    result:
      - {status: aborted, fail: blocked}
