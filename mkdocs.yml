site_name: foveadent
strict: true
use_directory_urls: false  # So that the site opens from a folder, with no server
hooks: [scripts/site_files.py]
theme:
  name: readthedocs
  highlightjs: false  # It would be fetched from the network.
validation:
  anchors: warn
  omitted_files: warn
  unrecognized_links: warn
markdown_extensions: [attr_list, mkdocs-click]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            filters: ["!^_"]
            heading_level: 2
            separate_signature: true
            show_if_no_docstring: true
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
nav:
  - README.md
  - docs/installing.md
  - Tutorials:
      - docs/tutorials/orthodontist.md
      - docs/tutorials/odontologist.md
      - docs/tutorials/administrator.md
      - docs/tutorials/researcher.md
  - Cephalograms:
      - docs/cephalometry.md
      - docs/measurements.md
      - docs/conventions.md
      - docs/outlines.md
      - docs/distortions.md
      - docs/growth.md
      - docs/superimposition.md
      - docs/plans.md
      - docs/research.md
  - Teeth and identity:
      - docs/teeth.md
      - docs/identification.md
      - docs/intraoral.md
      - docs/charts.md
      - docs/casework.md
  - Slicer, server and PACS:
      - docs/slicer.md
      - docs/server.md
      - docs/routes.md
      - docs/pacs.md
      - docs/ledger.md
      - docs/dicom.md
      - docs/operation.md
  - Your own images:
      - docs/inputs.md
      - docs/labels.md
      - docs/training.md
      - docs/bundles.md
  - Methods and figures:
      - Landmarks: monai_bundle/ceph_landmarks/docs/README.md
      - Maturation: src/foveadent/ceph/growth/model/README.md
      - Norms: src/foveadent/ceph/data/README.md
      - Teeth: monai_bundle/tooth_numbering/docs/README.md
      - Identity: monai_bundle/foid/docs/README.md
      - Benchmarks: scripts/benchmarks/README.md
  - Reference:
      - docs/commands.md
      - docs/api.md
      - docs/compatibility.md
      - docs/architecture.md
  - The project:
      - CHANGELOG.md
      - CONTRIBUTING.md
      - SECURITY.md
      - docs/notices.md
