"""The one training loop: AdamW with cosine annealing, on whatever hardware Accelerate finds."""

from typing import Any

import torch
from accelerate import Accelerator
from rich.console import Console
from rich.progress import Progress, TextColumn
from torch import nn
from torch.utils.data import DataLoader, Dataset

_WARM_UP_SHARE = 0.05


def fit(
    network: nn.Module,
    examples: Dataset[Any],
    *,
    epochs: int,
    learning_rate: float,
    batch: int = 32,
    weight_decay: float = 0.05,
) -> None:
    """Train in place, and leave the network in eval mode.

    An example is a tuple of tensors, and `network(*batch)` is the loss. Seed torch beforehand.
    """
    accelerator = Accelerator()
    optimizer = torch.optim.AdamW(
        network.parameters(), learning_rate, weight_decay=weight_decay, fused=True
    )
    model, optimizer, batches = accelerator.prepare(
        network, optimizer, DataLoader(examples, batch, shuffle=True)
    )
    steps = epochs * len(batches)
    cosine = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
    warm_up = torch.optim.lr_scheduler.LinearLR(
        optimizer, 0.05, total_iters=max(1, round(_WARM_UP_SHARE * steps))
    )
    columns = (*Progress.get_default_columns(), TextColumn("{task.fields[loss]}"))
    model.train()
    with Progress(*columns, console=Console(stderr=True)) as progress:
        task = progress.add_task("Training", total=steps, loss="")
        for epoch in range(1, epochs + 1):
            total = 0.0
            for step, tensors in enumerate(batches, 1):
                loss = model(*tensors)
                accelerator.backward(loss)
                accelerator.clip_grad_norm_(model.parameters(), 1.0)
                optimizer.step()
                optimizer.zero_grad()
                cosine.step()
                warm_up.step()
                total += loss.item()
                progress.update(task, advance=1, loss=f"loss {total / step:.3f}")
            progress.console.print(f"Epoch {epoch} of {epochs}: loss {total / len(batches):.3f}")
    network.eval()
