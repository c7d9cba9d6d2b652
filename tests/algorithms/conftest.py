import pytest
from viper_bench.benchmarks import plain


@pytest.fixture
def as_module():
    """One member of an ensemble as a plain float64 network, which takes any float input."""

    def convert(ensemble, member):
        w1, b1, w2, b2, w3, b3 = (w[member].clone() for w in ensemble.weights)
        model = plain.network(w1[..., 0].numel(), len(w2), 0).double().requires_grad_(False)
        values = [w1.flatten(0, 1).T, b1[0], w2, b2[0], w3, b3[0]]
        for parameter, value in zip(model.parameters(), values, strict=True):
            parameter.copy_(value)
        model.register_forward_pre_hook(lambda _, inputs: inputs[0].double())
        return model

    return convert
