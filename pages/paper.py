"""The paper's claims: three plain answers, and below them the results behind each."""

import streamlit as st

from irm_core.paper import charts, claims, findings, records, tables
from irm_core.results.glossary import TERMS
from irm_core.ui import controls, display, result_table, shell
from irm_core.ui.views import paper_charts

shell.set_up(
    "The paper's claims, tested",
    "*What Is Missing in IRM Training and Evaluation?* (Zhang et al., ICLR 2023) makes three "
    "claims, and came without code. These answers are from real runs of our own implementation.",
)
evidence = records.all_shipped()
tested = {name: list(claim.tests(evidence)) for name, claim in claims.CLAIMS.items()}

for column, (name, claim) in zip(st.columns(3, border=True), claims.CLAIMS.items(), strict=True):
    with column:
        st.markdown(f"**{claim.question}**")
        st.subheader(findings.headline(tested[name]), anchor=False)
        display.chart(charts.OF_CLAIM[name](evidence))
        st.markdown(claim.answer(tested[name]))

st.subheader("The comparisons behind each answer", anchor=False)
titles = {name: f"{n} · {claim.title}" for n, (name, claim) in enumerate(claims.CLAIMS.items(), 1)}
chosen = controls.segments("Claim", "claim", titles, label_visibility="collapsed")
claim, tests = claims.CLAIMS[chosen], tested[chosen]

st.markdown(f"**The paper:** {claim.statement}  \n**Our finding:** {findings.tally(tests)}")
result_table.draw(findings.table(tests))
st.caption(claim.caveat)

for name in claim.sources:
    for summary in tables.summaries(name, evidence[name]):
        st.subheader(summary.title, anchor=False)
        paper_charts.draw(name, evidence[name])
        result_table.draw(summary)
    st.caption(f"To make it again: `irm-lab reproduce {name} --fresh`")
st.caption(" ".join(TERMS[term] for term in ("beta", "avg_acc", "acc_gap", "tuned")))
