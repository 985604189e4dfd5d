format: jb-book
root: notebooks/index
parts:
  - caption: Start
    chapters:
      - file: notebooks/five_minutes
  - caption: Measuring a smile
    chapters:
      - file: notebooks/faces
      - file: notebooks/vector_fields
      - file: notebooks/free_form_deformation
  - caption: The smile as a signature
    chapters:
      - file: notebooks/complex_pca
      - file: notebooks/complex_lda
      - file: notebooks/verification
  - caption: Seeing past an expression
    chapters:
      - file: notebooks/optical_flow
      - file: notebooks/flow_weights
      - file: notebooks/leave_one_out
  - caption: Real faces, and beyond
    chapters:
      - file: notebooks/real_smiles
      - file: notebooks/really_motion
      - file: notebooks/timing_and_fusion
      - file: notebooks/own_recordings
      - file: notebooks/reproducing
  - caption: Reference
    chapters:
      - file: book/api
      - file: book/formats
      - file: book/results
      - file: book/departures
      - file: book/ethics
      - file: book/equations
      - file: book/glossary
      - file: book/bibliography
      - file: book/contributing
