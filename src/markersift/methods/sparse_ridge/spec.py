"""The options and the spec of sparse-ridge."""

from markersift.methods.penalized.spec import ELASTIC_NET, ElasticNetOptions, build_path
from markersift.methods.spec import Method, MethodSpec, StudyContext, always


def _build(options: ElasticNetOptions, context: StudyContext) -> Method:
    from markersift.methods.sparse_ridge.method import SparseRidge

    return SparseRidge(build_path("elastic-net", options, context), context.max_size)


SPECS = (
    MethodSpec(
        name="sparse-ridge",
        phrase="elastic-net selection followed by ridge logistic regression",
        citation=ELASTIC_NET,
        options=ElasticNetOptions,
        build=_build,
        why_not_in_auto=always,
    ),
)
