package broker

import (
	"strings"
	"testing"

	mqtt "github.com/eclipse/paho.mqtt.golang"

	"ekmcd/internal/config"
	"ekmcd/internal/dev/testserver"
)

func TestMQTTTopicsBecomeSubjects(t *testing.T) {
	c := config.Defaults().NATS
	c.Listen, c.MQTTListen, c.Username, c.Password = "127.0.0.1:0", testserver.FreeAddress(t), "u", config.NewSecret("p")
	open(t, c) // without MQTT, it leaves the port free
	c.MQTT = true
	b := open(t, c)
	if _, err := Open(c, t.TempDir(), quiet); err == nil || !strings.Contains(err.Error(), "MQTT") {
		t.Errorf("a second server on the port: %v", err)
	}

	await := func(token mqtt.Token) error { token.Wait(); return token.Error() }
	options := mqtt.NewClientOptions().AddBroker("tcp://" + c.MQTTListen).SetProtocolVersion(4).SetAutoReconnect(false).SetUsername("u")
	if await(mqtt.NewClient(options.SetPassword("wrong")).Connect()) == nil {
		t.Error("connected with a wrong password")
	}
	client := mqtt.NewClient(options.SetPassword("p"))
	check(t, await(client.Connect()))
	defer client.Disconnect(0)
	for topic, subject := range map[string]string{"a/b": "a.b", "a/b.1/c": "a.b//1.c", "/a/b": "/.a.b"} {
		stream, err := b.Bind(t.Context(), []string{subject})
		check(t, err)
		check(t, await(client.Publish(topic, 1, false, "1")))
		testserver.Eventually(t, topic+" is stored as "+subject, func() bool {
			_, err := stream.GetLastMsgForSubject(t.Context(), subject)
			return err == nil
		})
	}
	if await(client.Publish("a/b c", 1, false, "1")) == nil {
		t.Error("a topic with a space was taken")
	}
}
