"""The paper's claims: three plain answers, and below them the results behind each."""

import streamlit as st

from irm_core.paper import charts, claims, findings, records, tables
from irm_core.results.glossary import TERMS
from irm_core.ui import answer, controls, display, result_table, shell
from irm_core.ui.views import paper_charts

shell.set_up("The paper's claims, tested")
evidence = records.all_shipped()
tested = {name: list(claim.tests(evidence)) for name, claim in claims.CLAIMS.items()}

answer.headline(claims.headline(tested), meaning=findings.RULE)

for column, (name, claim) in zip(st.columns(3, border=True), claims.CLAIMS.items(), strict=True):
    with column:
        st.markdown(f"**{claim.title}**", help=f"The paper: {claim.statement}")
        st.subheader(claim.outcome(tested[name]), anchor=False)
        display.chart(charts.OF_CLAIM[name](evidence))
        st.markdown(claim.answer(tested[name]))
        if name == "batch-size":
            shell.link("batch_size", "See it with adapted settings", icon="stacks", hold="adapted")
st.caption(
    "*What Is Missing in IRM Training and Evaluation?* (Zhang et al., ICLR 2023) came without "
    "code, so these are runs of our own implementation."
)


def comparisons(chosen: str) -> None:
    claim, tests = claims.CLAIMS[chosen], tested[chosen]
    st.markdown(f"**The paper:** {claim.statement}  \n**Our finding:** {findings.tally(tests)}")
    result_table.draw(findings.table(tests))
    st.caption(f"{findings.RULE} {claim.caveat}")
    for name in claim.sources:
        for summary in tables.summaries(name, evidence[name]):
            st.subheader(summary.title, anchor=False)
            paper_charts.draw(name, evidence[name])
            result_table.draw(summary)
        st.caption(f"To make it again: `irm-lab reproduce {name} --fresh`")
    st.caption(" ".join(TERMS[term] for term in ("beta", "avg_acc", "acc_gap", "tuned")))


linked = ("claim", "hold", "estimator")
with controls.panel("The comparisons behind each answer", "table", linked) as is_open:
    titles = {name: claim.title for name, claim in claims.CLAIMS.items()}
    chosen = controls.segments("Claim", "claim", titles, label_visibility="collapsed")
    if is_open:
        comparisons(chosen)
