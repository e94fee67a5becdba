"""A device called "standin". It has the CPU's numbers and a GPU's rules.

It has no kernels, pinned memory or autocast of its own, so it says nothing about those. Importing
this registers a backend with torch for good: only `cases.py`, in its own process, may do so.
"""

import traceback
from contextlib import ExitStack, contextmanager
from unittest import mock

import torch
from torch.overrides import TorchFunctionMode
from torch.utils import _python_dispatch, backend_registration

from irm_core.common import devices


class Backend(backend_registration._DummyBackendModule):
    get_rng_state = staticmethod(lambda device=None: torch.get_rng_state())
    set_rng_state = staticmethod(lambda state, device=None: torch.set_rng_state(state))


backend_registration._setup_privateuseone_for_python_backend("standin", Backend())
STANDIN, HOST = torch.device("standin:0"), torch.device("cpu")

# The host needs their values, if only to learn the shape of the result.
READING = {"_local_scalar_dense", "equal", "nonzero", "masked_select", "bincount", "_unique2"}
READING |= {"unique_dim", "unique_consecutive", "repeat_interleave"}
INDEXING = {"index", "index_put", "index_put_", "_index_put_impl_"}
FLOATS_ONLY = {"mm", "addmm", "bmm", "mv", "dot"}

waits = []
"""Each time that the host had to wait: "read" or "upload", and the file and line that caused it."""


class BrokenRule(BaseException):
    """The product turns any Exception into a failed run, and this must not be lost there."""


def note_wait(kind):
    for frame, line in traceback.walk_stack(None):
        module = frame.f_globals["__name__"]
        if module != __name__ and not module.startswith("torch"):
            waits.append((kind, module, line))
            return


class Remote(torch.Tensor):
    """A tensor on the stand-in. Its values are in `local`."""

    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, local):
        if local.dtype is torch.float64:
            raise BrokenRule("float64, which MPS lacks")
        layout = {"strides": local.stride(), "storage_offset": local.storage_offset()}
        made = cls._make_wrapper_subclass(
            cls, local.shape, **layout, dtype=local.dtype, device=STANDIN
        )
        made.local = local
        return made

    @classmethod
    def __torch_dispatch__(cls, operator, types, args=(), kwargs=None):
        return compute(operator, args, kwargs or {})

    def __repr__(self):
        return f"{self.local} on the stand-in"

    def __deepcopy__(self, memo):
        twin = Remote(self.local.clone())
        if isinstance(self, torch.nn.Parameter):
            twin = torch.nn.Parameter(twin)
        memo[id(self)] = twin.requires_grad_(self.requires_grad)
        return twin

    def tolist(self):
        return self.detach().cpu().tolist()

    def numpy(self, *, force=False):
        if force:
            return self.detach().cpu().numpy()
        raise BrokenRule("numpy() without cpu()")


def each_tensor(change, value):
    if isinstance(value, list | tuple):
        return type(value)([each_tensor(change, part) for part in value])
    return change(value) if isinstance(value, torch.Tensor) else value


def compute(operator, args, kwargs):
    remote, on_host = [], []

    def unwrap(tensor):
        (remote if isinstance(tensor, Remote) else on_host).append(tensor)
        return getattr(tensor, "local", tensor)

    local = each_tensor(unwrap, args)
    options = {key: each_tensor(unwrap, value) for key, value in kwargs.items()}
    name, target = operator.overloadpacket.__name__, options.get("device")
    stays = target.type == STANDIN.type if target else bool(remote)
    if not (remote or stays):
        return operator(*args, **kwargs)

    if name in ("copy_", "_to_copy"):
        stays = isinstance(args[0], Remote) if name == "copy_" else stays
        if on_host or not stays:
            note_wait("upload" if stays else "read")
    elif remote:
        enforce(operator, name, args, on_host)
    if target:
        options["device"] = HOST
    # Torch sends an unknown backend's convolutions to operators that the CPU does not have.
    if name == "convolution_overrideable":
        operator = torch.ops.aten.convolution.default
    elif name == "convolution_backward_overrideable":
        operator = torch.ops.aten.convolution_backward.default
        local = (*local[:3], local[2].shape[:1], *local[3:])  # it wants the bias's shape too
    result = operator(*local, **options)

    if operator.is_view or torch.Tag.inplace_view in operator.tags:
        views = each_tensor(Remote, result)
        return _python_dispatch.return_and_correct_aliasing(operator, args, kwargs, views)
    if name.endswith("_") and result is not None:
        return args[0]
    return each_tensor(Remote, result) if stays else result


def enforce(operator, name, args, on_host):
    """For an operator with at least one tensor on the stand-in."""
    if name in INDEXING:
        indices = [index for index in args[1] if index is not None]
        on_host = [own for own in on_host if not any(own is index for index in indices)]
        if any(index.dtype is torch.bool for index in indices):
            note_wait("read")
        elif any(index.is_cpu for index in indices):
            note_wait("upload")
    takes_numbers = torch.Tag.pointwise in operator.tags or name in {"fill_", "where", *INDEXING}
    for tensor in on_host:
        is_written = operator._schema.is_mutable and tensor is args[0]
        if tensor.dim() or is_written or not takes_numbers:
            raise BrokenRule(f"tensors of two devices in {name}")
    if name in READING:
        note_wait("read")
    if name in FLOATS_ONLY and not args[0].is_floating_point():
        raise BrokenRule(f"integers in {name}, which CUDA lacks")
    if name == "_fused_adam_":
        for weight, *state in zip(*args[:4], strict=True):
            if any(memory_order(part) != memory_order(weight) for part in state):
                raise BrokenRule("tensors of two layouts in fused Adam")


def memory_order(tensor):
    strides = zip(tensor.stride(), tensor.shape, strict=True)
    return tensor.dtype, [stride for stride, size in strides if size > 1]


class EveryOperator(_python_dispatch.TorchDispatchMode):
    """It also sees those that make a first tensor there, such as `zeros` and `to`."""

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        return compute(operator, args, kwargs or {})


class LabelledGenerator(torch.Generator):
    def __new__(cls, device="cpu"):
        made = super().__new__(cls)
        made.kind = torch.device(device).type
        return made


class PythonCalls(TorchFunctionMode):
    """What torch does without an operator, and so would do to memory that is not there."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name, kwargs = function.__name__, kwargs or {}
        own = args[0] if args and isinstance(args[0], Remote) else None
        if name in ("tensor", "as_tensor") and kwargs.get("device"):
            return function(*args, **kwargs | {"device": None}).to(kwargs["device"])
        if name == "new_tensor" and own is not None:
            return torch.tensor(args[1], dtype=kwargs.get("dtype", own.dtype)).to(STANDIN)
        if name == "__setitem__" and own is not None and not torch.is_tensor(args[2]):
            return function(own, args[1], own.new_full((), args[2]))

        result = function(*args, **kwargs)
        if name == "__set__" and function.__self__ is torch.Tensor.data and own is not None:
            own.local = args[1].local
        source = kwargs.get("generator")
        if source is not None and getattr(source, "kind", "cpu") != result.device.type:
            raise BrokenRule(f"another device's generator in {name}")
        return result


@contextmanager
def as_the_gpu():
    """Any device but "cpu" is the stand-in."""

    def decide(name="auto", *, small=False):
        return devices.Choice(HOST if name == "cpu" else STANDIN, "It is the stand-in.")

    with ExitStack() as stack:
        stack.enter_context(mock.patch.object(devices, "decide", decide))
        stack.enter_context(mock.patch.object(torch, "Generator", LabelledGenerator))
        # Or gradients would be taken in a thread for the device, which has no streams.
        stack.enter_context(torch.autograd.set_multithreading_enabled(False))
        stack.enter_context(PythonCalls())
        stack.enter_context(EveryOperator())
        yield
