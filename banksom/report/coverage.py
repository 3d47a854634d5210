"""What the data lacks, so that nobody takes a gap in the extract for a habit of the clients."""

from banksom.report.facts import Facts

INPUT_WORDS = {
    "credits": "credits",
    "type": "transaction types",
    "balance": "balances",
    "quality_banking": "quality_banking column",
}
EVENT_WORDS = {
    "InsufFunds": "refused payments",
    "DO_InsufFunds": "refused debit orders",
    "DO_Dispute": "disputes",
    "Num_Loan": "loans",
}


def lacking(facts: Facts) -> list[str]:
    """A sentence for the inputs that the extract lacks, and one for the kinds of rows."""
    absent = {each for inputs in facts.manifest.absent_features.values() for each in inputs}
    inputs = [INPUT_WORDS[each] for each in ("credits", "type", "balance") if each in absent]
    channels = {f"Num_{code}": each.words for code, each in facts.catalogue.channels.items()}
    rows = facts.feature_profiles
    unused = set(rows.loc[rows["bank_share_nonzero"] == 0, "name"])
    kinds = [words for name, words in (channels | EVENT_WORDS).items() if name in unused]
    sentences = [f"The data has no {either(inputs)}."] if inputs else []
    if kinds:
        months = "month" if facts.model.horizon == 1 else f"{facts.model.horizon} months"
        sentences.append(
            f"For the segmented clients in the last {months}, the data has no rows for "
            f"{either(kinds)}."
        )
    return sentences


def either(items: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
