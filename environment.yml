name: smileid
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  # Built by conda-forge, so nothing compiles. pyproject.toml lists everything else.
  - dlib=*=cpu*
  - face_recognition_models
  - pip
  - pip:
      - -e .[test]
