"""What the bundles' configs name. The only other module that they name is `foid.augmentations`.

A trained bundle keeps a copy of its configs, so these names stay while the code behind them moves.
Each is imported when it is first used, so that inference loads nothing that only training needs.
"""

from pkgutil import resolve_name
from typing import Any

_PLACES = {
    # Every pipeline
    "own_root": "bundles.folders:own_root",
    "choose_device": "bundles.weights:choose_device",
    "load_weights": "bundles.weights:load_weights",
    "model_id": "bundles.weights:model_id",
    "export_networks": "bundles.weights:export_networks",
    "write_int8_parts": "networks.int8_parts:write_int8_parts",
    "LoadRadiographd": "radiograph.transform:LoadRadiographd",
    "Pipeline": "bundles.pipeline:Pipeline",
    "list_images": "bundles.pipeline:list_images",
    "PipelineEvaluator": "bundles.pipeline:PipelineEvaluator",
    # Every training
    "ExampleDataset": "training.dataset:ExampleDataset",
    "BudgetTrainer": "training.engine:BudgetTrainer",
    "Validator": "training.engine:Validator",
    "mean_of": "training.engine:mean_of",
    "Muon": "training.muon:Muon",
    "require_own_folder": "training.saving:require_own_folder",
    "join_processes": "training.processes:join",
    "leave_processes": "training.processes:leave",
    # ceph_landmarks
    "describe_landmark_model": "fovea.metadata:describe",
    "make_landmark_network": "fovea.metadata:make_network",
    "load_landmark_base": "fovea.metadata:load_base",
    "save_landmark_model": "fovea.metadata:save",
    "FoveaNetwork": "fovea.network:FoveaNetwork",
    "FoveaInferer": "fovea.inferer:FoveaInferer",
    "PaperNetwork": "fovea.paper.network:PaperNetwork",
    "PaperInferer": "fovea.paper.network:PaperInferer",
    "CheckViewd": "ceph.pipeline:CheckViewd",
    "ToTracingd": "ceph.pipeline:ToTracingd",
    "FollowConventiond": "ceph.pipeline:FollowConventiond",
    "read_convention": "ceph.convention_file:read_convention",
    "base_of_convention": "ceph.convention_file:base_of",
    "start_from_convention": "ceph.teaching:start_from_convention",
    "ReadRulerd": "ceph.pipeline:ReadRulerd",
    "TraceSkind": "ceph.pipeline:TraceSkind",
    "LandmarkPipeline": "ceph.pipeline:LandmarkPipeline",
    "TracingWriter": "export.writers.tracing:TracingWriter",
    "labelled_landmarks": "fovea.labelled:labelled_landmarks",
    "aariz_and_isbi": "ceph.public_data:aariz_and_isbi",
    "LandmarkTrainingSet": "fovea.training.dataset:TrainingSet",
    "start_landmark_training": "fovea.training.objectives:start_training",
    "finder_objective": "fovea.training.objectives:finder_objective",
    "refiner_objective": "fovea.training.objectives:refiner_objective",
    "landmark_validation_step": "fovea.training.objectives:validation_step",
    "calibrate_radii": "fovea.training.calibration:calibrate",
    "keeping_radii": "fovea.training.calibration:keeping_radii",
    "quantise": "fovea.training.quantisation:quantise",
    "train_paper": "fovea.paper.training:train_paper",
    "run_landmark_trials": "ceph.evaluation.protocol:run_trials",
    "score_landmarks": "ceph.evaluation.metrics:score",
    "landmark_tables": "ceph.evaluation.tables:score_tables",
    # tooth_numbering
    "teeth_configuration": "panoramic.metadata:configuration_of",
    "make_teeth_network": "panoramic.metadata:make_network",
    "save_teeth_model": "panoramic.metadata:save",
    "PanoramicInferer": "panoramic.inferer:PanoramicInferer",
    "ToDentitiond": "panoramic.pipeline:ToDentitiond",
    "TeethWriter": "export.writers.teeth:TeethWriter",
    "labelled_teeth": "panoramic.labelled:labelled_teeth",
    "prepare_teeth_examples": "panoramic.training.preparation:prepare_examples",
    "read_other_views": "panoramic.training.preparation:read_others",
    "teeth_signature": "panoramic.training.preparation:signature",
    "start_teeth_training": "panoramic.training.preparation:start_training",
    "teeth_validation_step": "panoramic.training.objectives:validation_step",
    "SegmenterObjective": "panoramic.training.objectives:SegmenterObjective",
    "LocatorObjective": "panoramic.training.objectives:LocatorObjective",
    "import_ants": "panoramic.atlas.registration:import_ants",
    "evaluate_teeth": "panoramic.evaluation.protocol:evaluate",
    "teeth_tables": "panoramic.evaluation.protocol:teeth_tables",
    # foid
    "read_identity_settings": "foid.metadata:read_settings",
    "save_identity_model": "foid.metadata:save",
    "IdentityArchitecture": "foid.metadata:Architecture",
    "ToScand": "foid.describer:ToScand",
    "Describer": "foid.describer:Describer",
    "intraoral_reader": "foid.intraoral.reader:reader_of",
    "FoidInferer": "foid.describer:FoidInferer",
    "EmbeddingWriter": "export.writers.shortlist:EmbeddingWriter",
    "read_cohort": "foid.cohort:read_cohort",
    "validation_cohort": "foid.cohort:validation_cohort",
    "identity_views": "foid.training.views:prepare_views",
    "identity_signature": "foid.training.views:signature",
    "JointObjective": "foid.training.objectives:JointObjective",
    "IdentityObjective": "foid.training.objectives:IdentityObjective",
    "prepare_panoramics": "foid.training.intraoral:prepare_panoramics",
    "start_intraoral_training": "foid.training.intraoral:start_training",
    "FilmObjective": "foid.training.intraoral_films:FilmObjective",
    "PatchObjective": "foid.training.intraoral_patches:PatchObjective",
    "save_intraoral_model": "foid.metadata:save_intraoral",
    "evaluate_identity": "foid.evaluation.protocol:evaluate",
    "identity_tables": "foid.evaluation.tally:identity_tables",
}
__all__ = list(_PLACES)


def __getattr__(name: str) -> Any:
    if name not in _PLACES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return resolve_name(f"foveadent.{_PLACES[name]}")
