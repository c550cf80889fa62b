"""What a call costs, from the table that comes with genai-prices. It is never fetched."""

from omnitool.models.base import Usage
from omnitool.models.endpoint import Endpoint


def usage_of(endpoint: Endpoint, sent: object, received: object, cached: object = 0, stored: object = 0) -> Usage:
    """`sent` includes the tokens that were read from the cache, and those that were stored in it."""
    inputs, outputs, reads, writes = (
        n if type(n) is int and n >= 0 else None for n in (sent, received, cached, stored)
    )
    cost: float | None = None
    if _is_free(endpoint):
        cost = 0
    elif inputs is not None and outputs is not None:
        cost = _cost(endpoint, inputs, outputs, reads or 0, writes or 0)
    return Usage(calls=1, input_tokens=inputs, output_tokens=outputs, cached_tokens=reads or 0, cost=cost)


def is_priced(endpoint: Endpoint) -> bool:
    return usage_of(endpoint, 1, 1).cost is not None


def _is_free(endpoint: Endpoint) -> bool:
    """A `compatible` server on this machine may be a proxy, and Ollama passes its cloud models on."""
    if endpoint.options.price:
        return not any(map(float, endpoint.options.price.split("/")))
    return bool(endpoint.preset.ports) and endpoint.on_this_machine and not endpoint.name.endswith("cloud")


def _cost(endpoint: Endpoint, inputs: int, outputs: int, reads: int, writes: int) -> float | None:
    if endpoint.options.price:
        price_in, price_out = map(float, endpoint.options.price.split("/"))
        return (inputs * price_in + outputs * price_out) / 1e6
    if not endpoint.preset.prices:
        return None
    import genai_prices

    try:
        usage = genai_prices.Usage(
            input_tokens=inputs, output_tokens=outputs, cache_read_tokens=reads, cache_write_tokens=writes
        )
        return float(genai_prices.calc_price(usage, endpoint.name, provider_id=endpoint.preset.prices).total_price)
    except (LookupError, ValueError):
        return None
