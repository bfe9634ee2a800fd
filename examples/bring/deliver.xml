<?xml version="1.0" encoding="UTF-8"?>
<root BTCPP_format="4" main_tree_to_execute="Deliver">
  <BehaviorTree ID="Deliver" _description="Take a parcel to an office.">
    <Sequence>
      <SubTree ID="Visit" room="mail room"/>
      <RetryUntilSuccessful num_attempts="3">
        <LoadParcel/>
      </RetryUntilSuccessful>
      <SubTree ID="Visit" room="{office}"/>
      <Say text="Your parcel is here."/>
    </Sequence>
  </BehaviorTree>

  <BehaviorTree ID="Visit" _description="Drive to a room, and knock if its door is shut.">
    <Sequence>
      <Timeout msec="120000">
        <DriveTo goal="{room}" speed="0.4"/>
      </Timeout>
      <Fallback>
        <IsDoorOpen/>
        <Knock/>
      </Fallback>
    </Sequence>
  </BehaviorTree>

  <TreeNodesModel>
    <Action ID="DriveTo">
      <input_port name="goal" type="std::string"/>
      <input_port name="speed" type="double" default="0.5">In metres a second</input_port>
    </Action>
    <Action ID="Knock"/>
    <Action ID="LoadParcel"/>
    <Action ID="Say">
      <input_port name="text" type="std::string"/>
    </Action>
    <Condition ID="IsDoorOpen"/>
  </TreeNodesModel>
</root>
