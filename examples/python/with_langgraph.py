"""LangGraph, on /chat/completions. The agents are subgraphs that share one conversation."""

import langsmith
from langchain_core.messages import AIMessageChunk, HumanMessage, SystemMessage
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from team import MODEL, REQUEST, STREAM, TEAM, Member

# Sends no traces, whatever the environment says.
langsmith.configure(enabled=False)


def agent(member: Member) -> CompiledStateGraph:
    model = ChatOpenAI(model=MODEL, **member.endpoint).bind_tools([member.tool])

    def call_model(state: MessagesState) -> MessagesState:
        return {"messages": [model.invoke([SystemMessage(member.instructions), *state["messages"]])]}

    return (
        StateGraph(MessagesState)
        .add_node("model", call_model)
        .add_node("tools", ToolNode([member.tool]))
        .add_edge(START, "model")
        .add_conditional_edges("model", tools_condition)
        .add_edge("tools", "model")
        .compile()
    )


graph = (
    StateGraph(MessagesState)
    .add_sequence([(member.name, agent(member)) for member in TEAM])
    .add_edge(START, "researcher")
    .compile()
)

state = {"messages": [HumanMessage(REQUEST)]}
if STREAM:
    events = graph.stream(state, stream_mode=["messages", "values"], subgraphs=True)
    for _, mode, event in events:
        if mode == "values":
            state = event
        elif isinstance(event[0], AIMessageChunk):
            print(event[0].text, end="", flush=True)
else:
    state = graph.invoke(state)
print(f"\nResult: {state['messages'][-1].text}")
